"""What every scenario starts from: a DGX H100, a namespace of its own, and the chart installed."""

from __future__ import annotations

import contextlib
import json
import unittest
import uuid

import release
from cluster import FOLDER, TREE, Failed, Namespace, eventually
from machines import DGX_H100, DGX_PAIRING
from process import Process


class Scenario(unittest.TestCase):
    maxDiff = None
    installs_the_chart = True

    def setUp(self) -> None:
        DGX_H100.write(TREE)
        if self.installs_the_chart:
            release.install()
        self.ns = Namespace(f"scenario-{uuid.uuid4().hex[:8]}")
        self.ns.create()
        self.addCleanup(self.ns.clear)

    def tearDown(self) -> None:
        """Keeps the evidence, which hack/e2e hands over if a scenario fails."""
        with (FOLDER / f"{self.id()}.log").open("w") as log, contextlib.suppress(Failed):
            log.write(release.system.logs())
            log.write(self.ns.kubectl("describe", "statefulsets,pods"))
            log.write(self.ns.kubectl("get", "itopo", "--output=yaml"))
            log.write(self.ns.logs())

    def engine(self, pod: str = "engine-0", container: str = "engine") -> Process:
        return Process.engine_of(self.ns, pod, container)

    def next_engine(self, old: Process, pod: str = "engine-0") -> Process:
        """The one that takes the place of `old`, in the same pod or in its replacement."""

        def replaced() -> Process | None:
            new = Process.first_of(self.ns, pod)
            return new if new.container_id != old.container_id else None

        eventually(replaced)
        return self.engine(pod)

    def assert_nics(self, engine: Process, pairing: list[str] = DGX_PAIRING) -> list[str]:
        """Each rank has the NICs of the GPU that it was allotted. Returns them by rank."""
        nics = [pairing[gpu] for gpu in sorted(map(int, engine.env["ALLOTTED_GPUS"].split(",")))]
        by_rank = {str(rank): names for rank, names in enumerate(nics)}
        self.assertEqual(json.loads(engine.env.get("MOONCAKE_DEVICE", "null")), by_rank)
        self.assertCountEqual(engine.env["RANKWIRE_NICS"].split(","), ",".join(nics).split(","))
        return nics

    def assert_untouched(self, engine: Process, pod: str = "engine-0") -> None:
        self.assertEqual(Process.first_of(self.ns, pod), engine)
        self.assertNotIn("deletionTimestamp", self.ns.get("pod", pod)["metadata"])
