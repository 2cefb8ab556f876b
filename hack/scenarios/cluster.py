"""The cluster that hack/e2e started, and the ways to act on it."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
Object = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
# Set only inside hack/e2e, so that nothing here can run against another cluster.
FOLDER = Path(os.environ["E2E_DIR"])
TREE = FOLDER / "machine"
NODE = "node-1"
NODE_ADDRESS = "10.96.0.1"


class Failed(AssertionError):
    pass


def run(*command: str, stdin: str = "") -> str:
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, timeout=300, check=False
    )
    if done.returncode != 0:
        raise Failed(f"{' '.join(command)}: {done.stderr}{done.stdout}")
    return done.stdout


def ctr(*args: str) -> str:
    return run("ctr", "--namespace", "k8s.io", *args)


def on_node(function: str, *args: str) -> None:
    """Calls a function of hack/lib/node.sh, or of the files that it builds on."""
    files = (ROOT / f"hack/lib/{name}.sh" for name in ("common", "control-plane", "node"))
    script = "".join(f"source {shlex.quote(str(file))}; " for file in files)
    run("bash", "-c", script + 'dir=$E2E_DIR; "$@"', "e2e", function, *args)


def eventually(check: Callable[[], T | None], seconds: float = 90) -> T:
    """The first true result. Until time is up, a failed assertion only means not yet."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := check():
                return result
            raise Failed(f"still {result!r} after {seconds} s")
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        time.sleep(0.2)


@contextmanager
def meanwhile(step: Callable[[], object]) -> Iterator[None]:
    """Repeats a step from before the block until after it. If the step fails, the block does."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(0.1):
            step()
        step()

    step()
    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        repeating.result()


class Namespace:
    def __init__(self, name: str) -> None:
        self.name = name

    def kubectl(self, *args: str, stdin: str = "") -> str:
        return run("kubectl", "--namespace", self.name, *args, stdin=stdin)

    def get(self, *args: str) -> Object:
        found: Object = json.loads(self.kubectl("get", *args, "--output", "json"))
        return found

    def all(self, kind: str, *options: str) -> list[Object]:
        return list(self.get(kind, *options)["items"])

    def apply(self, *objects: Object) -> None:
        documents = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        self.kubectl("apply", "--server-side", "--filename", "-", stdin=documents)

    def patch(self, kind: str, name: str, change: object, *options: str) -> None:
        self.kubectl("patch", kind, name, "--patch", json.dumps(change), *options)

    def admit(self, pod: Object) -> Object:
        """The pod as the webhooks leave it. Nothing is stored."""
        command = (
            "create",
            "--dry-run=server",
            "--validate=false",
            "--output=json",
            "--filename=-",
        )
        return dict(json.loads(self.kubectl(*command, stdin=json.dumps(pod))))

    def create(self) -> None:
        self.kubectl("create", "namespace", self.name)
        eventually(lambda: self.get("serviceaccount", "default"))

    def clear(self) -> None:
        """Frees the GPUs for the next scenario, whether or not the operator runs."""
        self.kubectl("delete", "statefulsets,deployments,replicasets", "--all")
        if self.all("crds", "--field-selector=metadata.name=inferencetopologies.rankwire.dev"):
            self.kubectl("delete", "itopo", "--all", "--wait=false")
            for found in self.all("itopo"):
                # The operator may get there first.
                with suppress(Failed):
                    self.patch(
                        "itopo",
                        found["metadata"]["name"],
                        {"metadata": {"finalizers": None}},
                        "--type=merge",
                    )
        eventually(lambda: "deleted" not in self.kubectl("delete", "pods", "--all"))

    def deploy(self, resource: Object, workload: Object) -> None:
        """Scales up only once the template is injected, so that no pod is made twice."""
        self.apply(resource, {**workload, "spec": {**workload["spec"], "replicas": 0}})
        self.await_condition("Injected", "True", resource["metadata"]["name"])
        self.apply(workload)

    def await_condition(self, kind: str, expected: str, name: str = "engine") -> Object:
        """Until the resource's current generation has the condition, with this status or reason."""

        def matching() -> Object:
            found = self.get("itopo", name)
            status = found.get("status", {})
            if status.get("observedGeneration") == found["metadata"]["generation"]:
                for condition in status["conditions"]:
                    if condition["type"] == kind and expected in condition.values():
                        return dict(condition)
            raise Failed(f"{kind} is not {expected}: {status}")

        return eventually(matching)

    def container_status(self, pod: str, container: str = "engine") -> Object:
        """Empty until the kubelet has written one."""
        statuses = self.get("pod", pod)["status"].get("containerStatuses", [])
        return next((status for status in statuses if status["name"] == container), {})

    def log(self, pod: str, container: str = "engine") -> str:
        return self.kubectl("logs", pod, "--container", container)

    def logs(self) -> str:
        """The last lines of every container."""
        options = ("--all-containers", "--ignore-errors", "--prefix", "--tail=100")
        return self.kubectl("logs", "--selector=!no-such-label", *options)

    def report(self, pod: str, container: str = "engine") -> str:
        """The wrapper's, once the operator has stored it."""
        key = f"report.rankwire.dev/{container}"
        return str(
            eventually(lambda: self.get("pod", pod)["metadata"].get("annotations", {}).get(key))
        )

    def pods_scheduled(self) -> list[str]:
        """The name of every pod that the node was ever given here, once for each time."""
        events = self.all("events", "--field-selector=reason=Scheduled")
        return sorted(event["involvedObject"]["name"] for event in events)
