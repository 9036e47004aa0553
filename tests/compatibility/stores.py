"""Stores as a release wrote them, in released/, and how to open one.

`PYTHONPATH=infra python -m tests.compatibility.stores` adds those of a format that has none.
"""

import json
import tarfile
import tempfile
from base64 import b64decode, b64encode
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path

from moto.kms.models import kms_backends

from emulation.local_aws import ACCOUNT, REGION
from engrain import Engrain
from engrain_core.storage.adapters.aws.keys import KmsKeys
from engrain_core.storage.adapters.aws.opensearch import mapping
from engrain_core.storage.formats import current_format
from tests.compatibility import story
from tests.support.app import FakeClock, open_app
from tests.support.aws import client
from tests.support.folder import opened

RELEASED = Path(__file__).with_name("released")


@contextmanager
def open_release(release, backend, folder):
    """The service on a copy of the store, at the time it was written, and its record."""
    record = unpack(release, backend, folder)
    clock = FakeClock()
    clock.now = datetime.fromisoformat(record["time"])
    if backend == "embedded":
        with opened(folder / "data", clock) as app:
            yield app, record
        return
    held = json.loads((folder / "aws.json").read_text())
    with open_app("aws", folder, lambda ports: _fill(ports, held) | {"clock": clock}) as app:
        yield app, record


def unpack(release, backend, folder):
    with tarfile.open(release / f"{backend}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "record.json").read_text())


def fill_index(search, alias, held):
    definition = held["definition"] | {"aliases": {alias: {}}}
    search.indices.create(index=alias + held["suffix"], body=definition)
    for body, options in held["writes"]:
        assert not search.bulk(body=body, index=alias, params=options)["errors"]


def fingerprint_of(release, folder):
    """The file of a full fingerprint, and the record of the store that it came from."""
    with tarfile.open(release / "embedded.tar.xz") as archive:
        archive.extract("record.json", folder, filter="data")
    return release / "fingerprint.json.gz", json.loads((folder / "record.json").read_text())


def _fill(ports, held):
    name = ports.table._name
    for item in held["items"]:
        client("dynamodb").put_item(TableName=name, Item=item)
    for key, content in held["objects"].items():
        client("s3").put_object(Bucket=name, Key=key, Body=b64decode(content))
    key = _moto_keys().create_key(None, "ENCRYPT_DECRYPT", "SYMMETRIC_DEFAULT", "", None)
    key.arn = key.arn.replace(key.id, held["key"]["id"])
    key.id, key.key_material = held["key"]["id"], b64decode(held["key"]["material"])
    _moto_keys().keys[key.id] = key
    fill_index(ports.index._client, ports.index._name, held["index"])
    return {"keys": KmsKeys(partial(client, "kms"), key.arn)}


def _moto_keys():
    return kms_backends[ACCOUNT][REGION]


def _record(app, folder):
    questions, keys = story.live(app)
    answers = [(method, path, app.data(method, path)) for method, path in questions]
    story.leave_work_undone(app)
    record = {"time": app.clock().isoformat(), "keys": keys, "answers": answers}
    (folder / "record.json").write_text(json.dumps(record))


def _write_embedded(folder, release):
    with opened(folder / "data", FakeClock()) as app:
        _record(app, folder)
        sdk = Engrain(app.key, transport=app.transport)
        sdk.fingerprints.export("full", path=release / "fingerprint.json.gz")


def _write_aws(folder, _):
    with open_app("aws", folder) as app:
        index = _recording(app.ports.index)
        _record(app, folder)
        name, key = app.ports.table._name, app.ports.keys._key_arn.rpartition("/")[2]
        pages = client("dynamodb").get_paginator("scan").paginate(TableName=name)
        objects = client("s3").list_objects_v2(Bucket=name)["Contents"]
        fetch = partial(client("s3").get_object, Bucket=name)
        held = {
            "items": [item for page in pages for item in page["Items"]],
            "objects": {o["Key"]: _text(fetch(Key=o["Key"])["Body"].read()) for o in objects},
            "key": {"id": key, "material": _text(_moto_keys().keys[key].key_material)},
            "index": index,
        }
    (folder / "aws.json").write_text(json.dumps(held))


def _recording(adapter):
    """OpenSearch does not give back the fields that it searches, so the writes are kept."""
    search, held = adapter._client, {"writes": []}
    create, bulk = search.indices.create, search.bulk

    def creating(index, body):
        # With the model's field from the start, no write is refused and sent again.
        body["mappings"]["properties"] |= mapping.vector_fields([384])["properties"]
        held.update(suffix=index.removeprefix(adapter._name), definition=body)
        return create(index=index, body=body)

    def writing(body, index, params):
        if "definition" in held:
            held["writes"].append((body, dict(params)))
        return bulk(body=body, index=index, params=params)

    search.indices.create, search.bulk = creating, writing
    return held


def _text(content):
    return b64encode(content).decode()


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    target = RELEASED / f"format-{current_format()}"
    target.mkdir(parents=True)  # a released store is never written again
    for backend, write in {"embedded": _write_embedded, "aws": _write_aws}.items():
        with tempfile.TemporaryDirectory() as temporary:
            write(Path(temporary), target)
            with tarfile.open(target / f"{backend}.tar.xz", "w:xz") as packed:
                for path in sorted(Path(temporary).iterdir()):
                    packed.add(path, path.name, filter=_anonymous)
