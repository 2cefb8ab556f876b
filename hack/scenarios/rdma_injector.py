"""Another pod webhook. Like SR-IOV's injector, it adds the RDMA resource to the first container."""

from __future__ import annotations

import json
import ssl
import threading
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cluster import FOLDER, NODE_ADDRESS, Namespace, Object, eventually
from manifests import engine, pod

PATCH = [
    {"op": "add", "path": f"/spec/containers/0/resources/{side}/rdma~1ib", "value": "1"}
    for side in ("limits", "requests")
]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        review["response"] = {
            "uid": review.pop("request")["uid"],
            "allowed": True,
            "patchType": "JSONPatch",
            "patch": b64encode(json.dumps(PATCH).encode()).decode(),
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def configuration(name: str, ns: Namespace, port: int) -> Object:
    webhook = {
        "name": "rdma.example.com",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name}},
        "rules": [
            {
                "apiGroups": [""],
                "apiVersions": ["v1"],
                "operations": ["CREATE"],
                "resources": ["pods"],
            }
        ],
        "clientConfig": {
            "url": f"https://{NODE_ADDRESS}:{port}",
            "caBundle": b64encode((FOLDER / "ca.crt").read_bytes()).decode(),
        },
    }
    return {
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "MutatingWebhookConfiguration",
        "metadata": {"name": name},
        "webhooks": [webhook],
    }


@contextmanager
def rdma_injector(name: str, ns: Namespace) -> Iterator[None]:
    """The API server calls webhooks in the order of their configurations' names."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(FOLDER / "ca.crt", FOLDER / "serving.key")
    with ThreadingHTTPServer((NODE_ADDRESS, 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        ns.apply(configuration(name, ns, server.server_port))
        try:
            trial = pod("trial", engine(1, limits={"nvidia.com/gpu": 1}))
            eventually(lambda: "rdma/ib" in json.dumps(ns.admit(trial)))
            yield
        finally:
            ns.kubectl("delete", "mutatingwebhookconfiguration", name)
            server.shutdown()
