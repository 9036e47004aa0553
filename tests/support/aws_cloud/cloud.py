"""A deployment of the synthesized template, on this machine."""

import json
import socket
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache

from werkzeug.serving import make_ssl_devcert

from emulation.local_aws import LocalAws
from emulation.stack import Stack
from engrain_core.runtime.web.gateway import to_event
from engrain_core.storage.adapters.aws.opensearch import connect
from tests.support.app import Client
from tests.support.aws_cloud import triggers
from tests.support.aws_cloud.endpoint import SECRET_KEY, Endpoint
from tests.support.aws_cloud.http_api import http_api
from tests.support.aws_cloud.iam import Policies
from tests.support.aws_cloud.runtime import Runtime
from tests.support.aws_cloud.serving import serving
from tests.support.opensearch import opensearch_url, temporary_index_name


class Cloud:
    """Nothing happens unasked: a test delivers the stream, the schedules and the queue."""

    def __init__(self, template, folder, running):
        moto, self.index = LocalAws(), running.enter_context(temporary_index_name())
        self.client = cache(moto.client)
        self.endpoint = Endpoint(moto, opensearch_url(), self.index)
        # The template's OpenSearch address starts with https://, so the endpoint speaks TLS.
        certificate, private_key = make_ssl_devcert(str(folder / "endpoint"), host="localhost")
        port = running.enter_context(serving(self.endpoint, (certificate, private_key)))
        self.stack = Stack(template, self.client, search_host=f"localhost:{port}")
        (domain,) = self.stack.ids("AWS::OpenSearchService::Domain")
        self.domain_arn = self.stack.attributes(domain)["Arn"]

        self._xray = running.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        self._xray.bind(("127.0.0.1", 0))
        self._xray.setblocking(False)

        self.runtimes = {}
        for function in self.stack.functions():
            overrides = {
                "AWS_ENDPOINT_URL": f"https://localhost:{port}",
                "AWS_CA_BUNDLE": certificate,
                "SSL_CERT_FILE": certificate,
                "AWS_ACCESS_KEY_ID": function.name,
                "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
                "AWS_SESSION_TOKEN": "local",
                "AWS_EC2_METADATA_DISABLED": "true",
                "AWS_XRAY_DAEMON_ADDRESS": f"127.0.0.1:{self._xray.getsockname()[1]}",
            }
            self.runtimes[function.name] = Runtime(function, overrides, folder)
            running.callback(self.runtimes[function.name].close)
        self.restore_policies()

        self.stream = triggers.Stream(self)
        self.tasks = triggers.Tasks(self)
        self.url = f"http://127.0.0.1:{running.enter_context(serving(http_api(self)))}"
        registration = triggers.call_custom_resource(self, "Create")
        assert registration["Status"] == "SUCCESS", self.runtimes["bootstrap"].log()
        self.api = Client(self.first_key, self.url)
        running.callback(self.api.http.close)

    @property
    def first_key(self):
        secret = self.stack.output("FirstKeySecret")
        return self.client("secretsmanager").get_secret_value(SecretId=secret)["SecretString"]

    def post_event(self, path, body):
        """What the gateway would hand to `api` for a request with the first key."""
        headers = [("authorization", f"Bearer {self.api.key}")]
        return to_event("POST", f"/v1{path}", "", headers, json.dumps(body).encode(), "127.0.0.1")

    def restore_policies(self):
        self.endpoint.govern(self.stack.functions(), Policies(self.stack), self.domain_arn)

    def traces(self):
        """What sampled functions have sent to X-Ray, as far as the socket had room for it."""
        sent = []
        with suppress(BlockingIOError):
            while True:
                sent.append(self._xray.recv(65_536).decode())
        return "".join(sent)

    def index_bytes(self):
        with closing(connect(opensearch_url())) as opensearch:
            opensearch.indices.forcemerge(index=self.index, max_num_segments=1)
            opensearch.indices.refresh(index=self.index)
            return sum(
                int(segment["size"])
                for segment in opensearch.cat.segments(index=self.index, format="json", bytes="b")
                if segment["searchable"] == "true"
            )

    def lose_index(self):
        with closing(connect(opensearch_url())) as opensearch:
            opensearch.indices.delete(index=f"{self.index}-*")

    def runtime_of(self, reference):
        """The function that a resolved Ref or Arn names."""
        (runtime,) = (
            runtime
            for runtime in self.runtimes.values()
            if reference in self.stack.attributes(runtime.function.logical_id).values()
        )
        return runtime

    def fire_schedules(self, job=None):
        triggers.fire_schedules(self, job)

    @contextmanager
    def fault(self, answer):
        """While the block lasts, `answer(call)` may reply to a call in AWS's place."""
        healthy, self.endpoint.fault = self.endpoint.fault, answer
        try:
            yield
        finally:
            self.endpoint.fault = healthy


@contextmanager
def deployed(template, folder):
    with ExitStack() as running:
        yield Cloud(template, folder, running)
