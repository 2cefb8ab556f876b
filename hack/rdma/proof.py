"""The scenarios of hack/e2e-rdma, which docs/rdma-proof.md describes. Runs on the host."""

from __future__ import annotations

import json
import shlex
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from guest import NIC_BESIDE_GPU, POD_NETWORK_NIC, STORAGE_NIC, Guest, GuestError
from pods import Pod, Run, exchange

PROJECT = Path(__file__).resolve().parents[2]

# Subnets by NIC. There is no router, so only the NICs of one subnet reach each other.
ROUTED = dict.fromkeys([*NIC_BESIDE_GPU, STORAGE_NIC], 0)
TWO_RAILS = {**dict(zip(NIC_BESIDE_GPU, (1, 1, 2, 2))), STORAGE_NIC: 3}

# What a user would not set: emulation is slow enough for UCX to resend, and ranks on one node
# would otherwise use shared memory and no NIC at all.
UCX = {"UCX_RC_TIMEOUT": "30s", "UCX_TLS": "^sm"}

VLLM = "vllm serve model"
NIXL = "--kv-transfer-config " + shlex.quote('{"kv_connector":"NixlConnector","kv_role":"kv_both"}')
SGLANG = "sglang serve --model-path model"
HICACHE = "--tp-size 4 --enable-hierarchical-cache --hicache-storage-backend mooncake"
HOOK = {"perRankEnv": "PythonHook", "fabric": {"rails": "Routed"}}
MASTER = "192.168.0.1:50051"


def rails(kind: str) -> dict[str, object]:
    return {"fabric": {"rails": kind}}


def replayed(pod: Pod, run: Run, **changes: str) -> Pod:
    """For a control: the pod without Rankwire, on the variables that it got in an earlier run."""
    return replace(pod, spec=None, variables=run.environment() | changes)


class Proof:
    def __init__(self, nodes: list[Guest]) -> None:
        self.nodes = nodes
        self.node = nodes[0]
        self.started = time.monotonic()
        self.failures = 0
        self.mooncake_variables = {"LD_LIBRARY_PATH": str(self.node.environment / "lib")}
        self.ucc_pod = Pod(self.node, f"{VLLM} --tensor-parallel-size 4", HOOK, UCX)

    def check(self, claim: str, holds: bool, run: Run, seen: object = None) -> None:
        seconds = time.monotonic() - self.started
        print(f"{'ok  ' if holds else 'FAIL'} {claim} (at {seconds:.0f} s)\n       {seen or run}")
        if not holds:
            self.failures += 1
            print(run.log[-6000:])

    def address(self, subnets: Mapping[int, int]) -> None:
        for guest in self.nodes:
            guest.run(
                "".join(
                    f"""ip -4 address flush dev nic{nic}
                    ip address add 10.{subnet}.0.{guest.node + 1}{nic}/24 dev nic{nic}
                    """
                    for nic, subnet in subnets.items()
                )
            )

    def check_planned(self, what: str, run: Run) -> None:
        self.check(f"{what}: each rank's bytes cross its NIC", run.crosses(NIC_BESIDE_GPU), run)

    def check_unplanned(self, what: str, run: Run) -> None:
        """The bytes must arrive all the same, or a broken test would pass for a control."""
        holds = run.delivered and not run.crosses(NIC_BESIDE_GPU)
        self.check(f"control: {what}, they cross others", holds, run)

    def check_swapped(self, library: str, pod: Pod, run: Run) -> None:
        swapped = replayed(pod, run, CUDA_VISIBLE_DEVICES="1,0,2,3")
        self.check_unplanned("with two GPUs swapped", exchange(library, swapped))

    def check_broken(self, what: str, run: Run, cause: str) -> None:
        holds = not run.delivered and cause in run.log
        self.check(f"control: {what}, it fails with '{cause}'", holds, run)

    @cached_property
    def healthy_ucc(self) -> Run:
        return exchange("Ucc", self.ucc_pod)

    def ucc(self) -> None:
        self.check_planned("UCC", self.healthy_ucc)
        self.check_swapped("Ucc", self.ucc_pod, self.healthy_ucc)

    def mooncake(self) -> None:
        environment = shlex.quote(str(self.node.environment))
        self.node.run(
            f"""LD_LIBRARY_PATH={environment}/lib {environment}/wheels/mooncake/mooncake_master \\
              >/shared/master.log 2>&1 &
            echo $! >/run/master.pid
            timeout 120 sh -c 'until ss -ltn | grep -q :50051; do sleep 1; done'"""
        )
        pod = Pod(self.node, f"{SGLANG} {HICACHE}", {})
        size = 128 << 20
        variables = {"MOONCAKE_MASTER": MASTER, "MOONCAKE_GLOBAL_SEGMENT_SIZE": str(size)}
        by_variable = replace(pod, variables=self.mooncake_variables | variables)
        self.check_planned("Mooncake by variable", exchange("MooncakeStore", by_variable))

        config = {"master_server_address": MASTER, "global_segment_size": size}
        (self.node.shared / "mooncake.json").write_text(json.dumps(config))
        path = {"SGLANG_HICACHE_MOONCAKE_CONFIG_PATH": "/shared/mooncake.json"}
        by_file = replace(pod, variables=self.mooncake_variables | path)
        run = exchange("MooncakeStore", by_file)
        self.check_planned("Mooncake by config file", run)
        unfilled = exchange("MooncakeStore", replayed(by_file, run, **path))
        self.check_unplanned("with the file as the user wrote it", unfilled)
        self.node.run("kill $(cat /run/master.pid)")

    def port_down(self) -> None:
        healthy = self.healthy_ucc
        lost, neighbour = NIC_BESIDE_GPU[1], NIC_BESIDE_GPU[0]
        self.node.run(f"ip link set nic{lost} down")
        run = exchange("Ucc", self.ucc_pod)
        moved = [neighbour if nic == lost else nic for nic in NIC_BESIDE_GPU]
        self.check(f"mlx5_{lost} is down: only its rank moves", run.crosses(moved), run)
        stale = exchange("Ucc", replayed(self.ucc_pod, healthy))
        self.check_broken("on the values from before", stale, "not available")
        self.node.run(f"ip link set nic{lost} up")

    def pair(self, library: str, command: str, spec: Mapping[str, object], **extra: str) -> Run:
        """A pod on each node. Their GPUs are beside different rails."""
        pods = []
        for guest, gpu in zip(self.nodes, (0, 3)):
            variables = {"SGLANG_HOST_IP": f"192.168.0.{guest.node + 1}", **extra}
            role = ("prefill", "decode")[guest.node]
            pods.append(Pod(guest, command.replace("ROLE", role), spec, variables, gpus=[gpu]))
        return exchange(library, *pods)

    def rails(self) -> None:
        self.address(TWO_RAILS)
        nixl = f"{VLLM} {NIXL}"
        for claim, library, command, spec in [
            ("UCC, rails Isolated, with the hook asked for", "Ucc", VLLM, HOOK | rails("Isolated")),
            ("UCC, rails unset", "Ucc", VLLM, {}),
            ("NIXL, rails Isolated", "Nixl", nixl, rails("Isolated")),
            ("NIXL, rails unset", "Nixl", nixl, {}),
        ]:
            run = self.pair(library, command, spec, **UCX)
            self.check(f"{claim}: the pods talk", run.crosses_fabric(), run)
        for library, command in [("Ucc", VLLM), ("Nixl", nixl)]:
            run = self.pair(library, command, rails("Routed"), **UCX)
            self.check_broken(f"{library.upper()} told that rails are Routed", run, "no route to")

        command = f"{SGLANG} --disaggregation-mode ROLE"
        command += " --disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)"
        refused = "Failed to modify QP to RTR"
        run = self.pair("MooncakeTransfer", command, rails("Isolated"), **self.mooncake_variables)
        holds = run.crosses_fabric() and refused not in run.log
        self.check("Mooncake, rails Isolated: the pods talk, and try no other rail", holds, run)
        impatient = self.mooncake_variables | {"MC_TRANSFER_TIMEOUT": "10"}
        run = self.pair("MooncakeTransfer", command, rails("Routed"), **impatient)
        self.check_broken("Mooncake told that rails are Routed", run, refused)
        self.address(ROUTED)

    def nixl(self) -> None:
        pod = replace(self.ucc_pod, command=f"{self.ucc_pod.command} {NIXL}")
        run = exchange("Nixl", pod)
        self.check_planned("NIXL", run)
        self.check_swapped("Nixl", pod, run)

    def gids(self) -> None:
        names = ["pod1", "pod2"]
        for name in names:
            self.node.run(
                f"""ip netns add {name}
                ip netns exec {name} sysctl -qw net.ipv6.conf.default.disable_ipv6=1
                for nic in {" ".join(map(str, NIC_BESIDE_GPU))}; do
                  ip link add net$nic link nic$nic netns {name} type macvlan mode bridge
                  ip -n {name} link set net$nic up
                  ip -n {name} address add 10.0.0.1{name[-1]}$nic/24 dev net$nic
                  gid=ffff:0a00:$(printf %04x 1{name[-1]}$nic)
                  table=/sys/class/infiniband/mlx5_$nic/ports/1/gids
                  timeout 60 sh -c "until grep -q $gid $table/?; do sleep 0.2; done"
                done"""
            )

        def frames(name: str) -> int:
            links = json.loads(self.node.run(f"ip -n {name} -json -stats link"))
            return sum(link["stats64"]["tx"]["packets"] for link in links)

        def check_source(claim: str, pod: Pod, source: str) -> Run:
            for guest in self.nodes:
                guest.run("ip -all netns exec ip neighbour flush all; ip neighbour flush all")
            before = {name: frames(name) for name in names}
            run = exchange("Verbs", pod)
            sent = {name: frames(name) - before[name] for name in names}
            holds = run.delivered and [name for name in names if sent[name]] == [source]
            self.check(claim, holds, run, f"frames sent: {sent}")
            return run

        indexes = []
        for gpu, name in enumerate(names):
            pod = Pod(self.node, SGLANG, {}, gpus=[gpu], network_namespace=name)
            run = check_source(f"macvlan: {name} sends from its own GID", pod, name)
            given = {key: value for key, value in run.environment().items() if "GID_INDEX" in key}
            indexes.append(given.get("UCX_IB_GID_INDEX", ""))
            wanted = dict.fromkeys(["MC_GID_INDEX", "NCCL_IB_GID_INDEX"], indexes[-1])
            self.check(
                "Mooncake and NCCL get that index", wanted.items() <= given.items(), run, given
            )
        swapped = replayed(pod, run, UCX_IB_GID_INDEX=indexes[0])
        check_source("control: with pod1's index, pod2 sends as pod1", swapped, "pod1")
        self.node.run("ip -all netns delete")


SCENARIOS: dict[str, Callable[[Proof], None]] = {
    "ucc": Proof.ucc,
    "mooncake": Proof.mooncake,
    "nixl": Proof.nixl,
    "port-down": Proof.port_down,
    "rails": Proof.rails,
    "gids": Proof.gids,
}


def boot(packages: Path, shared: Path, cleanup: ExitStack) -> list[Guest]:
    shutil.copytree(PROJECT / "hack/rdma", shared / "proof")
    for file in ("hack/rankwire", "hack/jvm.options", "operator/target/rankwire.jar"):
        shutil.copy(PROJECT / file, shared / "proof")
    nodes = []
    for node in (0, 1):
        nodes.append(Guest(node, packages, shared))
        cleanup.callback(nodes[-1].stop)
    for guest in nodes:
        guest.status()
        guest.run(
            f"""sh -e /shared/proof/node.sh {shlex.quote(str(guest.environment))}
            ip address add 192.168.0.{guest.node + 1}/24 dev nic{POD_NETWORK_NIC}"""
        )
    return nodes


def main(packages: str, *names: str) -> None:
    for name in set(names) - SCENARIOS.keys():
        sys.exit(f"e2e-rdma: there is no scenario {name}. Choose from: {' '.join(SCENARIOS)}")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("e2e-rdma: stopped"))
    shared = Path(tempfile.mkdtemp(prefix="rankwire-rdma-"))
    print(f"Booting two guests. Their logs are in {shared}, and stay there after a failure.")
    with ExitStack() as cleanup:
        proof = Proof(boot(Path(packages), shared, cleanup))
        proof.address(ROUTED)
        for name in names or SCENARIOS:
            print(f"== {name}")
            SCENARIOS[name](proof)
    if proof.failures:
        sys.exit(f"e2e-rdma: {proof.failures} of the checks failed.")
    shutil.rmtree(shared)
    print("All checks passed.")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except GuestError as error:
        sys.exit(f"e2e-rdma: {error}")
