"""How long a wrapped pod takes to start, beside a pod with one init container that exits at once."""

from __future__ import annotations

import os
import statistics
import time
from datetime import datetime

import release
from cluster import Namespace, eventually
from manifests import engine, helper, statefulset, topology

ROUNDS = int(os.environ.get("ROUNDS", "15"))
WARM_UP = 2


def start_one_pod(ns: Namespace) -> float:
    """Milliseconds from the request for a pod to the first line that its engine prints."""

    def first_line() -> str:
        lines = ns.kubectl("logs", "engine-0", "--container=engine", "--timestamps").splitlines()
        return next((line for line in lines if line.endswith("engine started")), "")

    asked = time.time()
    ns.kubectl("scale", "statefulset/engine", "--replicas=1")
    # Polling would take CPU time from the start that is being measured.
    ns.kubectl("rollout", "status", "statefulset/engine", "--timeout=120s")
    started = datetime.fromisoformat(eventually(first_line).split()[0]).timestamp()
    ns.kubectl("scale", "statefulset/engine", "--replicas=0")
    eventually(lambda: not ns.all("pods"))
    return 1000 * (started - asked)


def show(label: str, times: list[float]) -> float:
    median = statistics.median(times)
    print(f"| {label} | {median:.0f} ({min(times):.0f} to {max(times):.0f}) |")
    return median


def main() -> None:
    release.install("replicas=1")
    plain, wrapped = Namespace("plain"), Namespace("wrapped")
    plain.create()
    wrapped.create()
    plain.apply(statefulset(engine(2), replicas=0, initContainers=[helper("idle", "true")]))
    wrapped.deploy(topology(), statefulset(engine(2), replicas=0))
    rounds = [(start_one_pod(plain), start_one_pod(wrapped)) for _ in range(WARM_UP + ROUNDS)]

    print(
        f"| Pod requested to engine started, over {ROUNDS} pods | Median and range, ms |\n|---|---|"
    )
    baseline = show("With one init container that exits at once", [r[0] for r in rounds[WARM_UP:]])
    with_wrapper = show("Wrapped", [r[1] for r in rounds[WARM_UP:]])
    print(f"| Added | {with_wrapper - baseline:.0f} |")


if __name__ == "__main__":
    main()
