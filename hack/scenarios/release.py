"""Rankwire's installation in the test cluster."""

from __future__ import annotations

import http.client
import json
import os
import ssl
from base64 import b64decode
from pathlib import Path

from cluster import FOLDER, ROOT, Failed, Namespace, Object, eventually, run

IMAGE = os.environ["E2E_IMAGE"]
system = Namespace("rankwire-system")

# The settings of the release that is known to be running as it was installed.
_installed: tuple[str, ...] | None = None


def install(*settings: str, source: Path = ROOT) -> None:
    """Installs or upgrades the chart, unless the last scenario left just this."""
    global _installed
    if _installed == (str(source), *settings):
        return
    _installed = None
    run("kubectl", "apply", "--filename", str(ROOT / "deploy/kustomize/namespace.yaml"))
    # With no CPU reserved for the operator, a two-core machine has one left to pin an engine to.
    values = ("image.repository=rankwire", "resources.requests.cpu=0", *settings)
    options = ["--install", "--reset-values", *(f"--set={v}" for v in values)]
    _helm("upgrade", "rankwire", str(source / "deploy/helm/rankwire"), *options)
    await_replicas()
    _installed = (str(source), *settings)


def uninstall() -> None:
    global _installed
    _installed = None
    _helm("uninstall", "rankwire", "--ignore-not-found")
    eventually(lambda: not system.all("pods"))


def _helm(*args: str) -> None:
    run("helm", *args, "--namespace", system.name)


def scale(replicas: int) -> None:
    system.kubectl("scale", "deployment/rankwire", f"--replicas={replicas}")
    await_replicas()


def await_replicas() -> None:
    """Until the wanted pods are ready, and the others have gone."""
    try:
        system.kubectl("rollout", "status", "deployment/rankwire", "--timeout=90s")
    except Failed as late:
        raise Failed(f"the operator is not ready:\n{system.logs()}") from late
    wanted = system.get("deployment", "rankwire")["spec"]["replicas"]
    eventually(lambda: len(system.all("pods")) == wanted)


def replicas() -> list[str]:
    return [pod["metadata"]["name"] for pod in system.all("pods")]


def lease_holder() -> str:
    return str(system.get("lease", "rankwire")["spec"].get("holderIdentity", ""))


def leader() -> str:
    """The pod's name, once one of the present replicas leads."""

    def present() -> str:
        name = lease_holder().partition("_")[0]
        return name if name in replicas() else ""

    return eventually(present)


def metrics(pod: str) -> str:
    path = f"/api/v1/namespaces/{system.name}/pods/{pod}:8080/proxy/metrics"
    return run("kubectl", "get", "--raw", path)


def writes() -> list[str]:
    """Every write request of the operator so far, but for leases, token checks and lost races."""
    entries = map(json.loads, (FOLDER / "audit.log").read_text().split("\n")[:-1])
    return [
        f"{entry['verb']} {entry['requestURI'].split('?')[0]}"
        for entry in entries
        if entry["objectRef"]["resource"] not in ("leases", "tokenreviews")
        and entry["responseStatus"]["code"] != 409
    ]


def secret() -> Object:
    return dict(system.get("secret", "rankwire").get("data", {}))


def post(path: str, body: bytes, token: str = "", length: int = 0) -> tuple[int, str]:
    """The status and text with which the operator's HTTPS port answers, through its Service.

    `length` announces a longer body than is sent, so only a server that does not wait for it answers.
    """
    tls = ssl.create_default_context(cadata=b64decode(secret()["ca.crt"]).decode())
    address = system.get("service", "rankwire")["spec"]["clusterIP"]
    connection = http.client.HTTPSConnection(address, 9443, context=tls, timeout=20)
    headers = {"Content-Type": "application/json", "Content-Length": str(length or len(body))}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    try:
        connection.request("POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def served_certificate(pod: str) -> str:
    return ssl.get_server_certificate((system.get("pod", pod)["status"]["podIP"], 9443), timeout=20)
