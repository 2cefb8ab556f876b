"""A selector reaches pods whose owner lets nobody edit its workloads."""

import json

import release
from cluster import eventually, meanwhile
from machines import DGX_PAIRING
from manifests import engine, pod, resource
from scenario import Scenario

RESOURCE = """\
apiVersion: rankwire.dev/v1alpha1
kind: InferenceTopology
metadata: {name: engine}
spec:
  selector:
    matchLabels: {model: demo}
  topology: {discover: {}}
"""
# The GPUs of a pod, and the number of pods.
ROLES = {"prefill": (4, 1), "decode": (2, 2)}


class ModelController:
    """Owns a Deployment for each role, and undoes every edit of them."""

    def __init__(self, ns):
        self.ns = ns
        self.serving = False
        self.undone = []
        self.written = {}
        ns.kubectl("create", "configmap", "demo")
        uid = ns.get("configmap", "demo")["metadata"]["uid"]
        owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "demo", "uid": uid}
        self.owners = [{**owner, "controller": True}]

    def child(self, role):
        gpus, pods = ROLES[role]
        container = engine(
            gpus,
            f"--disaggregation-mode={role}",
            "--disaggregation-ib-device=$(RANKWIRE_GPU_DEVICES)",
        )
        labels = {"model": "demo", "role": role}
        spec = {
            "replicas": pods if self.serving else 0,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod("", container)["spec"]},
        }
        child = resource("Deployment", role, spec, "apps/v1")
        child["metadata"]["ownerReferences"] = self.owners
        return child

    def reconcile(self):
        for role in ROLES:
            wanted = self.child(role)
            if role not in self.written:
                self.write(wanted, "create", "--filename=-")
                continue
            last_wanted, stored = self.written[role]
            edited = self.ns.get("deployment", role)["spec"] != stored
            if edited:
                self.undone.append(role)
            if edited or wanted != last_wanted:
                # Unlike `kubectl replace`, this cannot conflict with a write of the status.
                whole = json.dumps([{"op": "replace", "path": "/spec", "value": wanted["spec"]}])
                self.write(wanted, "patch", "deployment", role, "--type=json", "--patch", whole)

    def write(self, wanted, *command):
        stored = json.loads(self.ns.kubectl(*command, "--output=json", stdin=json.dumps(wanted)))
        self.written[wanted["metadata"]["name"]] = (wanted, stored["spec"])


class Selector(Scenario):
    def test_prefill_and_decode_of_different_sizes_under_an_owner_that_undoes_edits(self):
        controller = ModelController(self.ns)
        with meanwhile(controller.reconcile):
            self.ns.kubectl("set", "env", "deployment/decode", "EDITED=yes")
            eventually(
                lambda: "EDITED" not in json.dumps(self.ns.get("deployment", "decode")["spec"])
            )
            self.ns.kubectl("apply", "--filename=-", stdin=RESOURCE)
            self.ns.await_condition("Injected", "True")
            controller.serving = True

            eventually(lambda: len(self.ns.all("pods")) == 3)
            names = sorted(found["metadata"]["name"] for found in self.ns.all("pods"))
            used = []
            for name in names:
                process = self.engine(name)
                nics = self.assert_nics(process)
                self.assertEqual(len(nics), ROLES[name.partition("-")[0]][0])
                self.assertEqual(
                    list(json.loads(process.arguments[-1].partition("=")[2]).values()), nics
                )
                used += nics
            self.assertCountEqual(used, DGX_PAIRING)
            counts = {"matched": 3, "upToDate": 3, "outdated": 0, "refused": 0, "unreported": 0}
            eventually(lambda: self.ns.get("itopo", "engine")["status"]["pods"] == counts)
            self.ns.await_condition("Ready", "True")

        self.assertEqual(self.ns.pods_scheduled(), names, "no pod was created twice")
        self.assertEqual(controller.undone, ["decode"], "only this scenario's own edit")
        writes = [write for write in release.writes() if f"/{self.ns.name}/" in write]
        self.assertEqual([write for write in writes if "/apps/" in write or "delete" in write], [])
