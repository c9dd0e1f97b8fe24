"""Stand-ins for Google's and Azure's managed Prometheus, as proxies before a real Prometheus."""

import json
import re
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import promql_parser as ql
import requests

from benchmarks.cli.store import Backfilled
from migprobe.prometheus.access import PrometheusSettings
from migprobe.prometheus.client import Prometheus
from migsandbox.loopback import LOOPBACK
from migsandbox.processes import Processes

SELECTOR_PART = re.compile(r'\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\}|\bDCGM_\w+')


def failure(status, kind, message):
    return status, {"status": "error", "errorType": kind, "error": message}


def has_one_exact_name(node):
    node = node.vector_selector if isinstance(node, ql.MatrixSelector) else node
    if not isinstance(node, ql.VectorSelector):
        return True
    operators = [each.op for each in node.matchers.matchers if each.name == "__name__"]
    return operators == ([] if node.name else [ql.MatchOp.Equal])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(urlsplit(self.path).query)

    def do_POST(self):
        self.reply(self.rfile.read(int(self.headers["Content-Length"])).decode())

    def reply(self, form):
        status, body = self.server.answer(urlsplit(self.path).path, dict(parse_qsl(form)))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


class Managed(ThreadingHTTPServer):
    """Takes only exact metric names, and keeps `__name__` only for a plain selector."""

    def __init__(self, behind):
        super().__init__((LOOPBACK, 0), Handler)
        self.behind, self.url = behind, f"http://{LOOPBACK}:{self.server_port}"
        self.refused = []

    def client(self, **matchers):
        return Prometheus(PrometheusSettings(url=self.url, matchers=matchers))

    def write(self, series):
        self.behind.write(series)

    def answer(self, path, fields):
        tree, nodes = ql.parse(fields["query"]), []
        ql.walk(tree, nodes.append)
        if not all(map(has_one_exact_name, nodes)):
            self.refused.append(fields["query"])
            return self.refusal
        with requests.Session() as session:
            session.trust_env = False
            reply = session.post(self.behind.url + path, fields, timeout=60)
        body = reply.json()
        if reply.ok and not isinstance(tree, ql.VectorSelector | ql.MatrixSelector):
            for series in body["data"]["result"]:
                series["metric"].pop("__name__", None)
        return reply.status_code, body


class Google(Managed):
    refusal = failure(
        400,
        "bad_data",
        'invalid parameter "query": substitute queries failed: convert vector selector failed: '
        "=~ is an unsupported matchtype for the __name__ label: invalid argument",
    )

    def answer(self, path, fields):
        if unknown := fields.keys() - {"query", "time", "timeout"}:
            message = f'Unknown name "{min(unknown)}": Cannot bind query parameter.'
            return 400, {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}
        return super().answer(path, fields)


class Azure(Managed):
    """Stores everything in lower case, and matches it in any case."""

    refusal = failure(
        501, "Not Implemented", "Not implemented: Metric name only support equality(=) filter."
    )

    def write(self, series):
        super().write(
            ({name.lower(): value.lower() for name, value in labels.items()}, samples)
            for labels, samples in series
        )

    def answer(self, path, fields):
        query = SELECTOR_PART.sub(lambda part: part[0].lower(), fields["query"])
        return super().answer(path, fields | {"query": query})


@contextmanager
def running_managed(vendor, programs):
    with closing(Processes()) as processes, vendor(Backfilled(processes, programs)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
