"""New pods start, with the settings that were last applied, whatever is being edited."""

from cluster import eventually
from manifests import engine, resource, statefulset, topology, with_spec
from scenario import Scenario


class Edits(Scenario):
    def assert_a_new_pod_starts_and_the_old_one_stays(self, old):
        self.ns.kubectl("scale", "statefulset/engine", "--replicas=2")
        new = self.engine("engine-1")
        self.assert_nics(new)
        self.assert_untouched(old)
        return new

    def test_in_a_canary_from_tp2_to_tp4_each_revision_gets_its_own_map(self):
        self.ns.deploy(topology(), statefulset(engine(2), replicas=2))
        old, canary = self.engine("engine-0"), self.engine("engine-1")
        partition = {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}}
        self.ns.apply(with_spec(statefulset(engine(4), replicas=2), updateStrategy=partition))
        self.assertEqual(len(self.assert_nics(self.next_engine(canary, "engine-1"))), 4)
        self.assert_untouched(old)

        self.ns.kubectl("delete", "pod", "engine-0")
        again = self.next_engine(old)
        self.assertIn("--tp-size=2", again.arguments)
        self.assertEqual(len(self.assert_nics(again)), 2)

    def test_while_an_edit_is_refused(self):
        self.ns.deploy(with_spec(topology(), fabric={"trafficClass": 41}), statefulset(engine(2)))
        old = self.engine()
        self.ns.apply(with_spec(topology(dump="no dump at all"), fabric={"trafficClass": 42}))
        self.ns.await_condition("Ready", "InvalidDump")
        new = self.assert_a_new_pod_starts_and_the_old_one_stays(old)
        self.assertEqual(new.env["NCCL_IB_TC"], "41")

    def test_while_the_node_topology_is_missing(self):
        self.ns.apply(resource("NodeTopology", "dgx", {"preset": "dgx-h100"}))
        self.ns.deploy(topology(nodeTopologies=["dgx"]), statefulset(engine(2)))
        old = self.engine()
        self.ns.kubectl("delete", "nodetopology", "dgx")
        self.ns.await_condition("Ready", "NodeTopologyNotFound")
        self.assert_a_new_pod_starts_and_the_old_one_stays(old)

    def test_after_a_retain_deletion(self):
        self.ns.deploy(with_spec(topology(), deletionPolicy="Retain"), statefulset(engine(2)))
        old = self.engine()
        self.ns.kubectl("delete", "itopo", "engine")
        self.assert_a_new_pod_starts_and_the_old_one_stays(old)

    def test_only_an_edit_that_changes_a_value_restarts_the_engine(self):
        self.ns.deploy(topology(), statefulset(engine(2)))
        old = self.engine()
        eventually(lambda: self.ns.get("itopo", "engine")["status"]["podsUpToDate"] == "1/1")
        self.ns.report("engine-0")
        self.ns.await_condition("RolledOut", "True")

        self.ns.apply(topology(preset="dgx-h100"))
        self.ns.await_condition("RolledOut", "True")
        self.assert_untouched(old)
        self.ns.apply(with_spec(topology(preset="dgx-h100"), fabric={"trafficClass": 41}))
        self.assertEqual(self.next_engine(old).env["NCCL_IB_TC"], "41")
        self.assertEqual(self.ns.pods_scheduled(), ["engine-0", "engine-0"])
