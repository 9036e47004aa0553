"""Each feature owns its data: all that is stored has an owner, is erased, and is exported.

The story in tests/compatibility uses every feature. New kinds of data get a line there.
"""

import json
import re
from copy import copy
from fnmatch import fnmatchcase

import pytest

from engrain import Engrain
from engrain_core.foundation.scope import Scope
from engrain_core.storage.table import Delete
from tests.compatibility import story
from tests.support.app import Client, open_app
from tests.support.faults import Interposed
from tests.support.people import other_organization

# These take a browser, a fault, a rate limit, a long session, an older store, a model or a
# receiver.
NOT_IN_THE_STORY = """
    sign_in/*  ticket/*  health  {org}/rates  {org}/set-aside  {org}/{ns}/secret-lists/*
    {org}/pieces/*  backlog/recompiles/*  backlog/closures/*  backlog/user-backfills/*
    backlog/unread-turns/*  backlog/webhooks/*  {org}/job-runs
"""
# An erased user's digest stays in these, with nothing else of theirs.
REMEMBER_AN_ERASURE = (
    "{org}/erased  {org}/tombstones  {org}/users/*  {org}/memory-owners  {org}/audit/*"
)
# What a fingerprint leaves behind, beside all of access and the vault. After a space, a sort key.
NOT_EXPORTED = [
    *("backlog/*", "{org}/claim/*", "{org}/erased", "{org}/tombstones", "{org}/memory-owners"),
    *("{org}/packs/*", "{org}/citations/*", "{org}/{ns}/packs-of/*", "{org}/judgments"),
    *("{org}/control-group", "{org}/former-texts"),
    *("{org}/prefetch*", "{org}/adaptation revision/*", "{org}/{ns}/memories/* forgetting/*"),
]
# Fields that each store works out for itself: keyed hashes, sizes, and when it did some work.
LOCAL_FIELDS = {
    "claim": ["{org}/event/*"],
    "bytes": ["{org}/{ns}/session/*", "{org}/{ns}/timeline/*"],
    "written": ["{org}/{ns}/memories/*"],
    "updatedAt": ["{org}/artifacts"],
    "run": ["{org}/processors"],
}


class RecordingTable(Interposed):
    """Remembers the scope of each key that was ever written, since the table has no scan."""

    def __init__(self, table):
        super().__init__(table)
        self.written = {}
        self.around("write", self._record)
        self.around("write_each", self._record)

    def _record(self, write, writes):
        self.written |= {each.key: each.scope for each in writes if not isinstance(each, Delete)}
        write(writes)

    def items_of(self, organization):
        return self.get_many([k for k, s in self.written.items() if s.organization == organization])


def recorded(folder, **ports):
    folder.mkdir(exist_ok=True)
    return open_app("embedded", folder, lambda p: {"table": RecordingTable(p.table), **ports})


def tenant_of(app):
    """As `app`, for an organization that can be erased, which the first cannot."""
    other, tenant = other_organization(app), copy(app)
    Client.__init__(tenant, other.key, transport=app.transport)
    tenant.organization = other.organization
    return tenant


def matches(key, patterns):
    partition = re.sub(r"\bns_\w+", "{ns}", re.sub(r"^org_\w+", "{org}", key.partition))
    place = f"{partition} {key.sort}"
    return any(fnmatchcase(place, each if " " in each else f"{each} *") for each in patterns)


@pytest.fixture
def lived(tmp_path):
    with recorded(tmp_path) as app:
        tenant = tenant_of(app)
        story.live(tenant)
        yield tenant


@pytest.mark.slow
def test_each_stored_item_belongs_to_one_feature(lived):
    features, written = lived.services.features, lived.ports.table.written
    owners = {key: [f for f in features if matches(key, f.partitions)] for key in written}
    assert [key for key, found in owners.items() if len(found) != 1] == []

    declared = {pattern for feature in features for pattern in feature.partitions}
    unused = {each for each in declared if not any(matches(key, [each]) for key in written)}
    assert unused <= set(NOT_IN_THE_STORY.split()), "The story must store something in each."


@pytest.mark.slow
def test_no_item_outlasts_its_user_or_its_organization(lived):
    table, organization = lived.ports.table, lived.organization
    ada = Scope(organization, user="ada").owner

    def adas():
        return [
            key
            for key, item in table.items_of(organization).items()
            if (table.written[key].owner == ada or ada in str(item))
            and not matches(key, REMEMBER_AN_ERASURE.split())
        ]

    def after_late_work(job):
        lived.clock.advance(days=2)
        lived.run_job(job)

    assert adas()
    lived.delete("/users/ada")
    after_late_work("sweep")
    assert adas() == []

    lived.delete("/organizations/current")
    after_late_work("close")
    assert table.items_of(organization) == {}


def test_each_item_comes_back_from_a_full_fingerprint_as_it_was(lived, tmp_path):
    access, vault, *_ = lived.services.features
    staying = [*access.partitions, *vault.partitions, *NOT_EXPORTED]

    def held(app):
        def as_source(value):
            return value.replace(app.organization, lived.organization)

        return {
            (as_source(key.partition), key.sort): {
                name: as_source(json.dumps(value, sort_keys=True))
                for name, value in item.data.items()
                if not matches(key, LOCAL_FIELDS.get(name, []))
            }
            for key, item in app.ports.table.items_of(app.organization).items()
            if not matches(key, staying)
        }

    fingerprint = Engrain(lived.key, transport=lived.transport).fingerprints.export("full")
    types = {section.type for section in lived.services.features.sections("full")}
    # tests/transfer lets an artifact decay, which takes months, and a finding takes a model.
    missing = types - set(fingerprint["record_counts"])
    assert missing == {"decayed", "finding"}, "The story must have each."

    lived.clock.advance(minutes=1)
    with recorded(tmp_path / "target", clock=lived.clock) as target:
        Engrain(target.key, transport=target.transport).fingerprints.transfer(fingerprint)
        before, after = held(lived), held(target)
    changed = {
        (*key, name): (value, after.get(key, {}).get(name))
        for key, fields in before.items()
        for name, value in fields.items()
        if value != after.get(key, {}).get(name)
    }
    assert before.keys() - after.keys() == set()
    assert changed == {}
