"""The image, the chart and the Kustomize base, as a platform team would install them."""

import json
import os
import re
import unittest
from pathlib import Path

import release
from cluster import FOLDER, ROOT, ctr, eventually, run
from manifests import STATIC, engine, pod, statefulset, topology, with_spec
from process import Process
from release import IMAGE, system
from scenario import Scenario

CRDS = ("--filename", str(ROOT / "crds"))


def has_reconciled():
    """Whether the leader has been through a resource, and so has written what it was going to."""
    count = r'(?m)^rankwire_reconcile_seconds_count\{controller="inferencetopology"\} [1-9]'
    return re.search(count, release.metrics(release.leader()))


class Install(Scenario):
    installs_the_chart = False

    def await_ready(self, name="engine"):
        self.ns.await_condition("RolledOut", "True", name)
        self.ns.await_condition("Ready", "True", name)

    def template(self):
        return self.ns.get("statefulset", "engine")["spec"]["template"]

    def test_helm_install_injects_an_example(self):
        release.uninstall()
        release.install("networkPolicy.enabled=true")
        file = str(ROOT / "examples/sglang-hicache.yaml")
        example = json.loads(self.ns.kubectl("apply", "-f", file, "--dry-run=client", "-o=json"))
        by_kind = {item["kind"]: item for item in example["items"]}
        workload = by_kind["StatefulSet"]
        spec = workload["spec"]["template"]["spec"]
        spec.update(terminationGracePeriodSeconds=1, volumes=[])
        spec["containers"][0].update(image=STATIC, readinessProbe=None, volumeMounts=[])
        self.ns.deploy(by_kind["InferenceTopology"], workload)

        self.assert_nics(self.engine(workload["metadata"]["name"] + "-0", "sglang"))
        self.await_ready(by_kind["InferenceTopology"]["metadata"]["name"])
        for name in release.replicas():
            self.assertEqual(system.container_status(name, "operator")["restartCount"], 0)
            leads = int(name == release.leader())
            self.assertRegex(release.metrics(name), rf"(?m)^rankwire_leader {leads}")

    def test_helm_upgrade_and_uninstall_change_no_workload_pod(self):
        release.install()
        self.ns.deploy(topology(preset="dgx-h100"), statefulset(engine(2)))
        old, template = self.engine(), self.template()
        self.await_ready()

        ctr(
            "images",
            "tag",
            "--force",
            f"docker.io/library/{IMAGE}",
            "docker.io/library/rankwire:next",
        )
        release.install("image.tag=next", "logFormat=json")
        eventually(has_reconciled)
        self.ns.kubectl("scale", "statefulset/engine", "--replicas=2")
        self.assert_nics(self.engine("engine-1"))
        (installer,) = self.ns.get("pod", "engine-1")["spec"]["initContainers"]
        self.assertEqual(installer["image"], "rankwire:next")
        for line in system.log(release.leader(), "operator").splitlines():
            self.assertIsInstance(json.loads(line), dict)

        release.uninstall()
        self.assertEqual(system.all("mutatingwebhookconfigurations,secrets"), [])
        self.assert_untouched(old)
        self.assertEqual(self.template(), template)

    @unittest.skipUnless("E2E_PREVIOUS" in os.environ, "0.1.0 is not in this checkout's history")
    def test_upgrading_from_0_1_0_restarts_no_pod_and_the_next_one_is_wrapped(self):
        release.uninstall()
        run("kubectl", "delete", *CRDS, "--ignore-not-found")
        release.install("image.tag=previous", source=Path(os.environ["E2E_PREVIOUS"]))
        self.ns.deploy(with_spec(topology(), tensorParallelSize=2), statefulset(engine(2)))
        old, template = self.engine(), self.template()
        self.assert_nics(old)
        self.assertIn("rankwire-probe", json.dumps(template))
        self.await_ready()

        # Helm does not upgrade CRDs.
        run("kubectl", "apply", "--server-side", "--force-conflicts", *CRDS)
        release.install()
        eventually(has_reconciled)
        self.ns.await_condition("Injected", "True")
        self.ns.kubectl("scale", "statefulset/engine", "--replicas=2")
        self.assert_nics(self.engine("engine-1"))
        added = self.ns.get("pod", "engine-1")["spec"]["initContainers"]
        self.assertEqual([container["name"] for container in added], ["rankwire-install"])
        self.ns.report("engine-1")
        self.await_ready()
        self.assert_untouched(old)
        self.assertEqual(self.template(), template)
        self.assertEqual(self.ns.pods_scheduled(), ["engine-0", "engine-1"])

    def test_a_full_removal_gives_the_workload_back(self):
        release.install()
        self.ns.deploy(topology(), statefulset(engine(2)))
        wrapped = self.engine()
        run("kubectl", "delete", "inferencetopologies", "--all", "--all-namespaces")
        release.uninstall()
        run("kubectl", "delete", *CRDS)
        self.assertNotIn("MOONCAKE_DEVICE", self.next_engine(wrapped).env)
        self.assertNotIn("rankwire", json.dumps(self.ns.get("statefulset", "engine")["spec"]))

    def test_an_install_for_one_namespace_has_no_rights_in_others_and_no_webhook(self):
        release.uninstall()
        self.addCleanup(release.uninstall)
        release.install(f"watchNamespaces={{{self.ns.name}}}", "replicas=1")
        self.ns.deploy(topology(preset="dgx-h100"), statefulset(engine(8)))
        self.assert_nics(self.engine())
        account = f"--as=system:serviceaccount:{system.name}:rankwire"
        rights = run("kubectl", "auth", "can-i", "--list", account)
        self.assertIn("nodetopologies", rights)
        self.assertNotRegex(rights, "statefulsets|pods|inferencetopologies|webhook")

        self.ns.apply(topology())
        self.ns.await_condition("Ready", "AdmissionUnavailable")

    def test_the_kustomize_base_installs(self):
        release.uninstall()
        overlay = FOLDER / "overlay"
        overlay.mkdir(exist_ok=True)
        kustomization = {
            "resources": [os.path.relpath(ROOT / "deploy/kustomize", overlay)],
            "images": [{"name": "rankwire", "newTag": IMAGE.partition(":")[2]}],
        }
        (overlay / "kustomization.yaml").write_text(json.dumps(kustomization))
        files = ("--kustomize", str(overlay))
        run("kubectl", "apply", "--server-side", "--force-conflicts", *files)
        self.addCleanup(eventually, lambda: not system.all("pods"))
        self.addCleanup(
            run, "kubectl", "delete", *files, "--selector=app.kubernetes.io/name=rankwire"
        )
        release.await_replicas()
        self.ns.deploy(topology(), statefulset(engine(2)))
        self.assert_nics(self.engine())
        self.ns.report("engine-0")

    def test_deleting_the_leader_hands_over_with_no_duplicate_write(self):
        release.install()
        self.addCleanup(release.await_replicas)
        self.ns.deploy(topology(preset="dgx-h100"), statefulset(engine(8)))
        first = self.engine()
        self.await_ready()
        old, written = release.leader(), len(release.writes())

        system.kubectl("delete", "pod", old)
        self.ns.patch("itopo", "engine", {"spec": {"fabric": {"trafficClass": 41}}}, "--type=merge")
        self.assertEqual(self.next_engine(first).env["NCCL_IB_TC"], "41")
        self.await_ready()
        edits = [write for write in release.writes()[written:] if "/statefulsets/" in write]
        self.assertEqual(
            edits, [f"patch /apis/apps/v1/namespaces/{self.ns.name}/statefulsets/engine"]
        )

        # A leader that is killed cannot give its lease back. With nothing to do, nothing is written.
        release.await_replicas()
        old, written = release.lease_holder(), len(release.writes())
        Process.first_of(system, release.leader(), "operator").signal("SIGKILL")
        eventually(lambda: release.lease_holder() not in (old, ""))
        eventually(has_reconciled)
        self.assertEqual(release.writes()[written:], [])

    def test_the_aot_cache_is_used_whatever_the_engines_limits_and_user(self):
        # With AOTMode=on, the JVM refuses to start without the cache.
        container = {
            "name": "engine",
            "image": IMAGE,
            "args": ["install", "--help"],
            "env": [{"name": "JDK_JAVA_OPTIONS", "value": "-XX:AOTMode=on -XX:MaxRAM=2t"}],
            "securityContext": {"runAsUser": 12345, "readOnlyRootFilesystem": True},
        }
        self.ns.apply(pod("p", container, restartPolicy="Never"))
        ended = eventually(lambda: self.ns.container_status("p").get("state", {}).get("terminated"))
        self.assertEqual(ended["exitCode"], 0, self.ns.log("p"))
