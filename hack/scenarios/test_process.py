"""Beside a twin that Rankwire does not cover, a wrapped engine differs only in what was added."""

import json

from cluster import eventually
from manifests import (
    GLIBC,
    STATIC,
    engine,
    pod,
    resource,
    statefulset,
    topology,
    variables,
    with_spec,
)
from scenario import Scenario

ARGUMENTS = [
    "",
    "it's",
    '"quoted"',
    "two\nlines",
    " a  b ",
    "*",
    "\\",
    "$HOME",
    "é 深",
    "@file",
    "--",
]
ENVIRONMENT = {
    "with.dots": "1",
    "with-dashes": "2",
    "EMPTY": "",
    "ODD": "a=b\n'c' \"d\" é",
    "LANG": "C",
    # Each of these would stop or disturb a JVM that saw it.
    "JAVA_TOOL_OPTIONS": "-javaagent:/missing.jar",
    "JDK_JAVA_OPTIONS": "-javaagent:/missing.jar",
    "_JAVA_OPTIONS": "-javaagent:/missing.jar",
    "LD_LIBRARY_PATH": "/opt/engine/lib",
    "LD_PRELOAD": "/opt/engine/missing.so",
}
RESTRICTED = {
    "runAsNonRoot": True,
    "runAsUser": 12345,
    "readOnlyRootFilesystem": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
ADDED = ("RANKWIRE_", "MOONCAKE_", "UCC_", "UCX_", "NCCL_", "CUDA_DEVICE_ORDER")
OF_EACH_POD = ("HOSTNAME", "ALLOTTED_GPUS")


def traits(process):
    """What a process inherits from the one that it replaced."""
    status = process.status()
    fields = ("SigBlk", "SigIgn", "Umask", "Uid", "Gid", "Groups", "CapEff", "Cpus_allowed_list")
    return {
        "arguments": process.arguments,
        "environment": {
            name: value
            for name, value in process.env.items()
            if not name.startswith(ADDED + OF_EACH_POD)
        },
        "process id": status["NSpid"].split()[-1],
        "open files": sorted(file.name for file in process.proc("fd").iterdir()),
        "folder": process.proc("cwd").readlink(),
        "limits": process.proc("limits").read_text(),
        **{field: status[field] for field in fields},
    }


class WrappedProcess(Scenario):
    def settled(self, name):
        """Once the stand-in has set its trap and sleeps, nothing about it changes."""
        process = self.engine(name)
        eventually(lambda: "engine started" in self.ns.log(name))
        children = process.proc(f"task/{process.pid}/children")
        eventually(lambda: children.read_text() and process.status()["State"].startswith("S"))
        return process

    def compare(self, image):
        container = engine(
            2,
            *ARGUMENTS[:3],
            args=ARGUMENTS[3:],
            image=image,
            env=variables(ENVIRONMENT),
            workingDir="/tools",
            securityContext=RESTRICTED,
        )
        self.ns.apply(pod("twin", container))
        self.ns.deploy(topology(), statefulset(container))
        wrapped, twin = self.settled("engine-0"), self.settled("twin")

        self.assert_nics(wrapped)
        self.assertNotIn("MOONCAKE_DEVICE", twin.env)
        self.assertEqual(wrapped.arguments[-len(ARGUMENTS) :], ARGUMENTS)
        self.assertLessEqual(ENVIRONMENT.items(), wrapped.env.items())
        self.assertEqual(traits(wrapped), traits(twin))
        self.assertEqual(traits(wrapped)["process id"], "1")
        self.assertNotIn("Picked up", self.ns.log("engine-0"), "a JVM read the engine's options")

        wrapped.signal("SIGTERM")
        ended = eventually(
            lambda: self.ns.container_status("engine-0")["lastState"].get("terminated")
        )
        self.assertEqual(ended["exitCode"], 42)

    def test_in_an_image_with_glibc(self):
        self.compare(GLIBC)

    def test_in_an_image_with_no_c_library(self):
        self.compare(STATIC)

    def test_references_are_expanded_and_the_users_values_win(self):
        own = {"NCCL_IB_HCA": "=mlx5_0", "COPY": "nics: $(RANKWIRE_NICS)"}
        container = engine(
            2, "--mooncake-ib-device=$(RANKWIRE_GPU_DEVICES)", image=GLIBC, env=variables(own)
        )
        hooked = with_spec(topology(), perRankEnv="PythonHook", fabric={"rails": "Routed"})
        self.ns.deploy(hooked, statefulset(container))
        process = self.engine()

        nics = self.assert_nics(process)
        by_gpu = process.arguments[-1].removeprefix("--mooncake-ib-device=")
        self.assertEqual(json.loads(by_gpu), {"0": nics[0], "1": nics[1]})
        self.assertEqual(process.env["COPY"], "nics: " + ",".join(nics))
        self.assertEqual(process.env["NCCL_IB_HCA"], "=mlx5_0")
        hook, of_image = process.env["PYTHONPATH"].split(":")
        self.assertEqual(of_image, "/opt/engine/python")
        self.assertIn("RANKWIRE_RANK_ENV", process.file(f"{hook}/sitecustomize.py"))

        shown = self.ns.kubectl("exec", "engine-0", "--", "/rankwire/exec", "env").splitlines()
        self.assertIn("MOONCAKE_DEVICE=" + process.env["MOONCAKE_DEVICE"], shown)

    def test_qos_requests_and_restricted_security_are_unchanged(self):
        self.ns.kubectl(
            "label", "ns", self.ns.name, "pod-security.kubernetes.io/enforce=restricted"
        )
        container = engine(2, securityContext=RESTRICTED)
        container["resources"]["limits"].update(cpu="500m", memory="256Mi")
        # A quota with room for exactly this pod: Kubernetes itself adds up the effective requests.
        hard = {"requests.nvidia.com/gpu": "2", "requests.rdma/ib": "1"}
        for side in ("requests", "limits"):
            hard.update({f"{side}.cpu": "500m", f"{side}.memory": "256Mi"})
        self.ns.apply(resource("ResourceQuota", "exact", {"hard": hard}, "v1"))

        def fills_the_quota():
            self.assertEqual(self.ns.get("pod", "engine-0")["status"]["qosClass"], "Guaranteed")
            self.assertEqual(self.ns.get("quota", "exact")["status"]["used"], hard)
            return True

        self.ns.apply(statefulset(container))
        plain = self.engine()
        self.assertNotIn("MOONCAKE_DEVICE", plain.env)
        eventually(fills_the_quota)
        self.ns.apply(topology())
        self.assert_nics(self.next_engine(plain))
        eventually(fills_the_quota)
