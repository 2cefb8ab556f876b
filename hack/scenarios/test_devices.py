"""Set-ups in which only the engine's own container can tell which devices the engine has."""

import json
import os
import sys
import time
from pathlib import Path

import release
from cluster import TREE, on_node
from machines import AMD_8
from manifests import MOONCAKE_STORE, engine, helper, statefulset, topology, variables
from rdma_injector import rdma_injector
from scenario import Scenario

ONLY_GPUS = {"nvidia.com/gpu": 2}


class Devices(Scenario):
    def test_another_webhook_adds_the_rdma_resource_before_or_after_rankwires(self):
        workload = statefulset(engine(2, *MOONCAKE_STORE, limits=ONLY_GPUS), replicas=0)
        # SR-IOV's injector goes by this annotation, which is the template's only sign of a NIC.
        networks = {"k8s.v1.cni.cncf.io/networks": "rdma-network"}
        workload["spec"]["template"]["metadata"]["annotations"] = networks
        self.ns.deploy(topology(), workload)
        for index, name in enumerate(["aa-rdma-injector", "zzz-rdma-injector"]):
            with rdma_injector(name, self.ns):
                self.ns.kubectl("scale", "statefulset/engine", f"--replicas={index + 1}")
                self.assert_nics(self.engine(f"engine-{index}"))

    def test_amd_render_nodes_that_only_root_and_their_group_may_open(self):
        AMD_8.write(TREE)
        self.ns.deploy(topology(), statefulset(engine(2, limits={"amd.com/gpu": 2, "rdma/ib": 1})))
        process = self.engine()
        self.assert_nics(process)
        self.assertIn("rccl", process.env["UCC_TLS"])

    def test_an_earlier_container_asks_for_the_same_nic_resource(self):
        earlier = helper("earlier", resources={"limits": {"rdma/own": 2}})
        container = engine(2, limits={**ONLY_GPUS, "rdma/own": 2})
        self.ns.deploy(topology(), statefulset(earlier, container))
        env = self.engine().env
        own = env["ALLOTTED_NICS"].split(",")
        self.assertCountEqual(env["RANKWIRE_NICS"].split(","), own)
        by_rank = json.loads(env["MOONCAKE_DEVICE"])
        self.assertEqual(set(",".join(by_rank.values()).split(",")), set(own))
        for other in self.engine(container="earlier").env["ALLOTTED_NICS"].split(","):
            self.assertNotRegex(json.dumps(env), rf"\b{other}\b")

    def test_nvidia_mofed_opens_the_nics_with_no_rdma_resource(self):
        kind = {"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass"}
        self.ns.apply({**kind, "metadata": {"name": "nvidia"}, "handler": "nvidia"})
        container = engine(2, limits=ONLY_GPUS, env=variables({"NVIDIA_MOFED": "enabled"}))
        self.ns.deploy(topology(), statefulset(container, runtimeClassName="nvidia"))
        self.assert_nics(self.engine())

    def test_an_engine_that_can_open_no_nic_starts_with_none(self):
        container = engine(
            2,
            "--mooncake-ib-device=$(RANKWIRE_GPU_DEVICES)",
            limits=ONLY_GPUS,
            env=variables({"COPY": "[$(RANKWIRE_NICS)]"}),
        )
        self.ns.deploy(topology(), statefulset(container))
        process = self.engine()
        self.assertEqual(process.arguments[-1], "--tp-size=2", "SGLang takes no empty device flag")
        self.assertEqual(process.env["COPY"], "[]")
        self.assertNotIn("mlx5", json.dumps(process.env))
        self.assertEqual(json.loads(self.ns.report("engine-0"))["outcome"], "StartedWithoutNics")

    def test_the_templates_init_containers_stay_as_kueue_requires(self):
        workload = statefulset(engine(2), initContainers=[helper("own", "true")])
        self.ns.apply(workload)
        before, plain = self.ns.get("statefulset", "engine"), self.engine()
        self.ns.apply(topology())
        self.assert_nics(self.next_engine(plain))
        after = self.ns.get("statefulset", "engine")
        self.assertEqual(after["spec"]["template"]["spec"], before["spec"]["template"]["spec"])


def restart_kubelet(*settings, plugin_delay=0):
    on_node("stop_daemon", "kubelet")
    on_node("stop_daemon", "python")
    # The kubelet does not start with the state of another CPU policy.
    Path("/var/lib/kubelet/cpu_manager_state").unlink()
    on_node("start_kubelet", *settings)
    time.sleep(plugin_delay)
    on_node("start_device_plugin")


def cpus(text):
    """Reads a list such as 0-1,4."""
    ranges = (part.split("-") for part in text.strip().split(","))
    return {cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)}


class Kubelet(Scenario):
    def test_a_restart_with_the_device_plugin_3_s_late_touches_no_engine(self):
        self.ns.deploy(topology(), statefulset(engine(2), replicas=2))
        engines = {name: self.engine(name) for name in ("engine-0", "engine-1")}
        restart_kubelet(plugin_delay=3)

        # The kubelet admits the pods that it had before any new one.
        self.ns.kubectl("scale", "statefulset/engine", "--replicas=3")
        self.assert_nics(self.engine("engine-2"))
        for name, process in engines.items():
            self.assert_untouched(process, name)
        self.assertEqual(self.ns.pods_scheduled(), ["engine-0", "engine-1", "engine-2"])

    def test_the_cpu_manager_with_full_pcpus_only_gives_the_engine_every_free_core(self):
        folder = Path("/sys/devices/system/cpu")
        reserved = (folder / "cpu0/topology/thread_siblings_list").read_text().strip()
        online = cpus((folder / "online").read_text())
        free = online - cpus(reserved)
        if not free or os.sched_getaffinity(0) != online:
            self.skipTest("it needs two physical cores, and all of the machine's CPUs")
        print(f"({len(free)} free CPUs, {len(cpus(reserved))} to a core) ", end="", file=sys.stderr)

        # The operator's pods would stay pinned after the policy is gone.
        self.addCleanup(release.uninstall)
        self.addCleanup(restart_kubelet)
        self.addCleanup(self.ns.clear)
        restart_kubelet(
            "cpuManagerPolicy: static",
            'cpuManagerPolicyOptions: {full-pcpus-only: "true"}',
            f'reservedSystemCPUs: "{reserved}"',
        )
        # With no core to spare, an init container that asked for whole ones would leave too few.
        container = engine(2)
        container["resources"]["limits"].update(cpu=len(free), memory="256Mi")
        self.ns.deploy(topology(), statefulset(container))

        process = self.engine()
        self.assert_nics(process)
        self.assertEqual(cpus(process.status()["Cpus_allowed_list"]), free)
        self.assertEqual(self.ns.get("pod", "engine-0")["status"]["qosClass"], "Guaranteed")
        self.assertEqual(self.ns.pods_scheduled(), ["engine-0"])
