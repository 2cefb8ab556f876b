"""Starts pods in the guests, and reads what their ranks measured."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from guest import STORAGE_NIC, Guest
from libraries import PAYLOAD_BYTES

POD_SECONDS = 300
ROCE_PACKET_BYTES = 4096

# A receiver sends acknowledgements, which come to far less than this.
DATA_BYTES = PAYLOAD_BYTES // 8


@dataclass(frozen=True)
class Pod:
    node: Guest
    command: str
    # The InferenceTopology's spec. With None the command starts without Rankwire.
    spec: Mapping[str, object] | None
    variables: Mapping[str, str] = field(default_factory=dict)
    gpus: Sequence[int] = (0, 1, 2, 3)
    network_namespace: str | None = None

    def start(self, variables: Mapping[str, str]) -> Path:
        """Returns the file that takes the pod's log."""
        words = ["timeout", str(POD_SECONDS)]
        if self.network_namespace:
            words += ["nsenter", f"-n/run/netns/{self.network_namespace}"]
        words += ["unshare", "-m", "sh", "-e", "/run/proof/pod.sh", " ".join(map(str, self.gpus))]
        words += ["env", *map("=".join, {**self.variables, **variables}.items())]
        script = ""
        if self.spec is not None:
            resource = {
                "apiVersion": "rankwire.dev/v1alpha1",
                "kind": "InferenceTopology",
                "metadata": {"name": "proof"},
                "spec": {"topology": {"discover": {}}, **self.spec},
            }
            script = f"echo {shlex.quote(json.dumps(resource))} >/tmp/topology.json\n"
            words += ["rankwire", "exec", "-f", "/tmp/topology.json", "--"]
        return self.node.start(script + shlex.join([*words, *shlex.split(self.command)]))


@dataclass(frozen=True)
class Run:
    folder: Path
    ranks: int
    # Whether every rank received every other rank's bytes, unchanged.
    delivered: bool
    log: str

    def environment(self) -> dict[str, str]:
        """What the first pod's engine started with."""
        return dict(json.loads((self.folder / "environment-0.json").read_text()))

    def sent(self, rank: int) -> dict[str, tuple[int, int]]:
        """The bytes and the RoCE packets of each NIC of the rank's node, during the rank's turn."""
        return dict(sorted(json.loads((self.folder / f"sent-{rank}.json").read_text()).items()))

    def carriers(self, rank: int) -> list[str]:
        return [nic for nic, (size, _) in self.sent(rank).items() if size >= DATA_BYTES]

    def is_rdma(self, rank: int) -> bool:
        """Whether a whole payload crossed the wire as RoCE packets, and not over TCP."""
        counts = [self.sent(rank)[nic] for nic in self.carriers(rank)]
        return (
            sum(size for size, _ in counts) >= PAYLOAD_BYTES
            and sum(packets for _, packets in counts) >= PAYLOAD_BYTES // ROCE_PACKET_BYTES
        )

    def crosses_fabric(self) -> bool:
        return self.delivered and all(
            self.is_rdma(rank) and self.sent(rank)[f"mlx5_{STORAGE_NIC}"][1] == 0
            for rank in range(self.ranks)
        )

    def crosses(self, nics: Sequence[int]) -> bool:
        """Whether each rank's bytes left through its one NIC of these, and through no other."""
        carriers = [[f"mlx5_{nic}"] for nic in nics]
        return self.crosses_fabric() and list(map(self.carriers, range(self.ranks))) == carriers

    def __str__(self) -> str:
        if not self.delivered:
            return "not delivered"
        turns = []
        for rank in range(self.ranks):
            sent = self.sent(rank)
            amounts = [f"{nic} {sent[nic][0] / 2**20:.1f} MiB" for nic in self.carriers(rank)]
            turns.append(f"rank {rank}: {' + '.join(amounts) or 'nothing on the wire'}")
        return "; ".join(turns)


def exchange(library: str, *pods: Pod) -> Run:
    """Runs the pods, one a node, until each of their ranks has sent to all the others."""
    node = pods[0].node
    folder = node.shared / f"run-{node.node}-{node.jobs}"
    folder.mkdir()
    ranks = sum(len(pod.gpus) for pod in pods)
    logs, first_rank = [], 0
    for pod in pods:
        run = {"folder": f"/shared/{folder.name}", "library": library, "ranks": ranks}
        logs.append(pod.start({"PROOF_RUN": json.dumps(run | {"first_rank": first_rank})}))
        first_rank += len(pod.gpus)
    statuses = [pod.node.status() for pod in pods]
    text = "".join(log.read_text(errors="replace") for log in logs)
    return Run(folder, ranks, not any(statuses), text)
