"""A container's first process, read from the node's /proc, so that its image needs no tool."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from cluster import Failed, Namespace, ctr, eventually

TASKS = Path("/run/containerd/io.containerd.runtime.v2.task/k8s.io")


@dataclass(frozen=True)
class Process:
    container_id: str
    pid: int
    arguments: list[str]
    env: dict[str, str]

    @staticmethod
    def first_of(ns: Namespace, pod: str, container: str = "engine") -> Process:
        """Whatever runs there now: the wrapper, or the engine."""
        status = ns.container_status(pod, container)
        if "running" not in status.get("state", {}):
            raise Failed(f"{container} of {pod} is not running: {status}")
        container_id = status["containerID"].removeprefix("containerd://")
        try:
            pid = int((TASKS / container_id / "init.pid").read_text())
            # In this order, the environment is never that of an earlier program than the arguments.
            arguments = _strings(f"/proc/{pid}/cmdline")
            entries = [entry.partition("=") for entry in _strings(f"/proc/{pid}/environ")]
        except OSError as gone:
            raise Failed(f"{container} of {pod} has ended") from gone
        return Process(container_id, pid, arguments, {name: value for name, _, value in entries})

    @staticmethod
    def engine_of(ns: Namespace, pod: str, container: str = "engine") -> Process:
        """Waits until the engine has started."""

        def started() -> Process:
            process = Process.first_of(ns, pod, container)
            if not (process.is_engine() and process.env):
                raise Failed(f"{pod} runs {process.arguments}:\n{ns.log(pod, container)}")
            return process

        return eventually(started)

    def is_engine(self) -> bool:
        # The stand-in is a script, so its shell comes first.
        return self.arguments[1:2] == ["/tools/python3"] and self.arguments[0].endswith("/sh")

    def proc(self, name: str) -> Path:
        return Path(f"/proc/{self.pid}/{name}")

    def file(self, path: str) -> str:
        """As the container sees it."""
        return self.proc("root" + path).read_text()

    def status(self) -> dict[str, str]:
        lines = (line.partition(":") for line in self.proc("status").read_text().splitlines())
        return {name: value.strip() for name, _, value in lines}

    def signal(self, name: str) -> None:
        ctr("tasks", "kill", "--signal", name, self.container_id)


def _strings(file: str) -> list[str]:
    return Path(file).read_bytes().decode().split("\0")[:-1]


def kill_sandbox(ns: Namespace, pod: str) -> None:
    """As after a reboot of the node: the pod stays, and all its containers start again."""
    uid = ns.get("pod", pod)["metadata"]["uid"]
    of_pod = f'labels."io.kubernetes.pod.uid"=={uid},labels."io.cri-containerd.kind"==sandbox'
    running = set(ctr("tasks", "list", "--quiet").split())
    (sandbox,) = running.intersection(ctr("containers", "list", "--quiet", of_pod).split())
    ctr("tasks", "kill", "--signal", "SIGKILL", sandbox)
