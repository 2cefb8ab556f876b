#!/run/bin/python
"""Plays `sglang serve` and `vllm serve` in a guest.

It starts a process for each GPU, as the engines do. The ranks then take turns to send to all the
others, and each records what its node's NICs sent during its turn.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import signal
import sys
import time
import traceback
from importlib import import_module
from pathlib import Path

import stand_ins
from group import Group
from libraries import LIBRARIES, PAYLOAD_BYTES, look_up_other_node

RUN = json.loads(os.environ["PROOF_RUN"])
FOLDER = Path(RUN["folder"])
FAILED = FOLDER / "failed"


def counters() -> dict[str, tuple[int, int]]:
    """The bytes that each NIC has put on the wire, and the RoCE packets that it has sent."""
    return {
        nic.name: (
            int(Path(f"/sys/class/net/nic{nic.name[-1]}/statistics/tx_bytes").read_text()),
            int((nic / "ports/1/hw_counters/sent_pkts").read_text()),
        )
        for nic in Path("/sys/class/infiniband").iterdir()
    }


def run_rank(gpu: int, flags: argparse.Namespace) -> None:
    if RUN["library"] == "Verbs":
        look_up_other_node()
        return
    group = Group(FOLDER, RUN["first_rank"] + gpu, RUN["ranks"])
    import_module("torch.cuda").set_device(gpu)
    library = LIBRARIES[RUN["library"]](group, gpu, flags)
    for sender in range(group.size):
        payload = random.Random(sender).randbytes(PAYLOAD_BYTES)
        group.barrier()
        before = counters()
        group.barrier()
        library.send(sender, payload)
        group.barrier()
        if sender == group.rank:
            sent = {
                nic: [now - then for now, then in zip(after, before[nic])]
                for nic, after in counters().items()
            }
            (FOLDER / f"sent-{sender}.json").write_text(json.dumps(sent))
        group.barrier()
        if sender != group.rank and library.received(sender) != payload:
            raise RuntimeError(f"rank {group.rank} received other bytes than rank {sender} sent")
    group.barrier()


def start_rank(gpu: int, flags: argparse.Namespace) -> int:
    pid = os.fork()
    if pid:
        return pid
    try:
        run_rank(gpu, flags)
    except Exception:  # noqa: BLE001
        traceback.print_exc()
        # Leave at once: a library's clean-up may wait for the peers.
        os._exit(1)
    os._exit(0)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--tp-size", "--tensor-parallel-size", dest="size", type=int, default=1)
    parser.add_argument("--disaggregation-ib-device")
    flags, _ = parser.parse_known_args()
    (FOLDER / f"environment-{RUN['first_rank']}.json").write_text(json.dumps(dict(os.environ)))
    sys.path.append(f"{sys.prefix}/wheels")
    stand_ins.install()

    running = {start_rank(gpu, flags) for gpu in range(flags.size)}
    # A rank that fails leaves the others waiting, in this pod and in the other.
    while running and not FAILED.exists():
        pid, status = os.waitpid(-1, os.WNOHANG)
        running.discard(pid)
        if status:
            FAILED.touch()
        elif not pid:
            time.sleep(0.2)
    for pid in running:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    return FAILED.exists()


if __name__ == "__main__":
    sys.exit(main())
