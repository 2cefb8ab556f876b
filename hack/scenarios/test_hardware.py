"""Each engine gets the NICs of the GPUs that it was given, whatever the node."""

import json

from cluster import NODE, TREE, eventually
from machines import (
    DGX_PAIRING,
    EFA_32,
    EFA_PAIRING,
    UDEV_DGX,
    UDEV_PAIRING,
    set_port,
)
from manifests import (
    MOONCAKE_STORE,
    engine,
    helper,
    resource,
    statefulset,
    topology,
    variables,
    with_spec,
)
from process import kill_sandbox
from scenario import Scenario


class Hardware(Scenario):
    def test_four_pods_on_one_node_get_the_nics_of_their_own_gpus(self):
        routed = with_spec(topology(preset="dgx-h100"), fabric={"rails": "Routed"})
        self.ns.deploy(routed, statefulset(engine(2), replicas=4))
        used = []
        for pod in range(4):
            process = self.engine(f"engine-{pod}")
            nics = self.assert_nics(process)
            ports = ",".join(f"{nic}:1" for nic in nics)
            self.assertEqual(process.env["UCX_NET_DEVICES"], ports)
            self.assertEqual(process.env["NCCL_IB_HCA"], f"={ports}")
            used += nics
        self.assertCountEqual(used, DGX_PAIRING)
        eventually(lambda: self.ns.get("itopo", "engine")["status"]["podsUpToDate"] == "4/4")
        self.ns.await_condition("Ready", "True")

    def test_discovery_finds_nvidias_pairing_and_reports_it(self):
        self.ns.deploy(topology(), statefulset(engine(8)))
        self.assert_nics(self.engine())
        ranks = json.loads(self.ns.report("engine-0"))["ranks"]
        self.assertEqual([rank["nics"] for rank in ranks], [[nic] for nic in DGX_PAIRING])
        eventually(lambda: self.ns.get("itopo", "engine")["status"].get("hardware") == "Verified")
        self.assertIn("mlx5_11", self.ns.log("engine-0"), "the rank table")

    def test_discovery_avoids_a_port_that_is_down(self):
        set_port(TREE, "mlx5_4", up=False)
        self.ns.deploy(topology(), statefulset(engine(8)))
        env = self.engine().env
        stand_in = json.loads(env["MOONCAKE_DEVICE"])["2"]
        self.assertIn(stand_in, ["mlx5_0", "mlx5_3", "mlx5_5"], "a compute NIC on GPU2's socket")
        self.assertEqual(
            list(json.loads(env["MOONCAKE_DEVICE"]).values()),
            [stand_in if nic == "mlx5_4" else nic for nic in DGX_PAIRING],
        )
        self.assertEqual([name for name, value in env.items() if "mlx5_4" in value], [])

    def test_a_new_sandbox_with_renamed_nics_starts_with_the_new_names(self):
        self.ns.deploy(topology(), statefulset(engine(8)))
        before = self.engine()
        self.assert_nics(before)
        UDEV_DGX.write(TREE)
        kill_sandbox(self.ns, "engine-0")
        self.assert_nics(self.next_engine(before), UDEV_PAIRING)
        self.assertEqual(self.ns.container_status("engine-0")["restartCount"], 1)

    def test_the_nodes_labels_choose_between_node_topologies(self):
        pinned = [{"nics": [name]} for name in UDEV_PAIRING]
        self.ns.apply(
            resource("NodeTopology", "a", {"nodeSelector": {"kind": "a"}, "preset": "dgx-h100"}),
            resource("NodeTopology", "b", {"nodeSelector": {"kind": "b"}, "gpus": pinned}),
        )
        self.addCleanup(self.ns.kubectl, "delete", "nodetopology/a", "nodetopology/b")
        self.ns.kubectl("label", "node", NODE, "kind=a", "--overwrite")
        self.ns.deploy(topology(nodeTopologies=["a", "b"]), statefulset(engine(8)))
        self.assert_nics(self.engine())

        # There is one kubelet, so it plays the second kind of node too.
        self.ns.kubectl("scale", "statefulset/engine", "--replicas=0")
        eventually(lambda: not self.ns.all("pods"))
        UDEV_DGX.write(TREE)
        self.ns.kubectl("label", "node", NODE, "kind=b", "--overwrite")
        self.ns.kubectl("scale", "statefulset/engine", "--replicas=1")
        self.assert_nics(self.engine(), UDEV_PAIRING)

    def test_32_efa_devices_in_a_pod_of_8_containers(self):
        EFA_32.write(TREE)
        sidecars = [helper(f"sidecar-{i}") for i in range(7)]
        self.ns.deploy(topology(), statefulset(engine(8), *sidecars))
        self.assert_nics(self.engine(), EFA_PAIRING)
        self.assertEqual(len(json.loads(self.ns.report("engine-0"))["nics"]), 32)

    def test_two_engines_of_different_sizes_in_one_pod(self):
        self.ns.deploy(topology(), statefulset(engine(2), engine(4, name="second")))
        first = self.assert_nics(self.engine())
        second = self.assert_nics(self.engine(container="second"))
        self.assertEqual((len(first), len(second), len({*first, *second})), (2, 4, 6))
        self.assertEqual(len(json.loads(self.ns.report("engine-0", "second"))["ranks"]), 4)

    def test_verify_finds_a_node_that_contradicts_the_declared_topology(self):
        UDEV_DGX.write(TREE)
        self.ns.deploy(with_spec(topology(preset="dgx-h100"), verify=True), statefulset(engine(8)))
        self.assert_nics(self.engine(), DGX_PAIRING)
        self.ns.await_condition("Ready", "TopologyMismatch")


class MooncakeConfigFile(Scenario):
    VARIABLE = "SGLANG_HICACHE_MOONCAKE_CONFIG_PATH"
    PATH = "/etc/mooncake/config.json"

    def check(self, source, gpus, replicas):
        written = {"master_server_address": "master:50051", "protocol": "rdma"}
        data = {"config.json": json.dumps(written)}
        self.ns.apply(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "store"}, "data": data}
        )
        container = engine(
            gpus,
            *MOONCAKE_STORE,
            env=variables({self.VARIABLE: self.PATH}),
            volumeMounts=[{"name": "store", "mountPath": "/etc/mooncake"}],
            securityContext={"runAsUser": 12345, "readOnlyRootFilesystem": True},
        )
        volumes = [{"name": "store", "configMap": {"name": "store"}}]
        self.ns.deploy(source, statefulset(container, replicas=replicas, volumes=volumes))

        for pod in (f"engine-{i}" for i in range(replicas)):
            process = self.engine(pod)
            config = json.loads(process.file(process.env[self.VARIABLE]))
            by_rank = json.loads(config.pop("device_name"))
            allotted = sorted(map(int, process.env["ALLOTTED_GPUS"].split(",")))
            self.assertEqual(by_rank, {str(r): DGX_PAIRING[gpu] for r, gpu in enumerate(allotted)})
            address = self.ns.get("pod", pod)["status"]["podIP"]
            self.assertEqual(config, {**written, "local_hostname": address})
            self.assertEqual(json.loads(process.file(self.PATH)), written)

    def test_pods_that_share_a_node_each_get_their_own_copy(self):
        self.check(topology(), gpus=2, replicas=2)

    def test_a_pod_that_has_a_whole_declared_node_gets_one_too(self):
        self.check(topology(preset="dgx-h100"), gpus=8, replicas=1)
