"""What goes on working while the operator is down, in part or whole, or changes its certificate."""

import json

import release
from cluster import ROOT, TREE, Failed, eventually, meanwhile, run
from machines import set_port
from manifests import engine, helper, pod, statefulset, topology
from release import IMAGE, system
from scenario import Scenario


class Outages(Scenario):
    def admission_check(self):
        """A step that has the StatefulSet's next pod admitted, and fails unless it is wrapped."""
        template = self.ns.get("statefulset", "engine")["spec"]["template"]
        owners = self.ns.get("pod", "engine-0")["metadata"]["ownerReferences"]
        metadata = {**template["metadata"], "name": "engine-9", "ownerReferences": owners}
        next_pod = {**template, "apiVersion": "v1", "kind": "Pod", "metadata": metadata}

        def check():
            (container,) = self.ns.admit(next_pod)["spec"]["containers"]
            self.assertEqual(container["command"][0], "/rankwire/exec")

        return check

    def test_with_the_leader_down_the_other_replica_admits_pods(self):
        self.ns.deploy(topology(), statefulset(engine(2)))
        self.engine()
        leader = release.leader()
        system.kubectl("annotate", "pod", leader, "controller.kubernetes.io/pod-deletion-cost=-1")
        self.addCleanup(release.scale, 2)
        with meanwhile(self.admission_check()):
            release.scale(1)
        self.assertNotIn(leader, release.replicas())

        self.ns.kubectl("scale", "statefulset/engine", "--replicas=2")
        self.assert_nics(self.engine("engine-1"))
        self.ns.report("engine-1")

    def test_with_both_down_only_new_pods_that_need_the_webhook_wait(self):
        self.ns.deploy(topology(), statefulset(engine(2)))
        before = self.engine()
        lost, kept = self.assert_nics(before)
        self.addCleanup(release.scale, 2)
        release.scale(0)

        with self.subTest("a container restarts, and plans around a port that has gone down"):
            set_port(TREE, lost, up=False)
            before.signal("SIGKILL")
            env = self.next_engine(before).env
            self.assertEqual(json.loads(env["MOONCAKE_DEVICE"])["1"], kept)
            self.assertNotRegex(json.dumps(env), rf"\b{lost}\b")
            set_port(TREE, lost, up=True)

        with self.subTest("pods that no resource covers are admitted"):
            self.ns.apply(pod("no-gpu", helper("engine")), pod("uncovered", engine(2)))
            self.engine("no-gpu")
            self.assertNotIn("MOONCAKE_DEVICE", self.engine("uncovered").env)

        with self.subTest("a rendered workload starts new pods"):
            source = json.dumps([topology(), statefulset(engine(2))]).replace(
                '"engine"', '"rendered"'
            )
            documents = "\n---\n".join(map(json.dumps, json.loads(source)))
            render = (str(ROOT / "hack/rankwire"), "render", "--image", IMAGE, "-f", "-")
            self.ns.kubectl("apply", "--filename=-", stdin=run(*render, stdin=documents))
            self.assert_nics(self.engine("rendered-0", "rendered"))

        with self.subTest("a covered pod is not created without the wrapper, and follows later"):
            with self.assertRaisesRegex(Failed, "failed calling webhook"):
                self.admission_check()()
            release.scale(2)
            self.ns.kubectl("scale", "statefulset/engine", "--replicas=2")
            self.assert_nics(self.engine("engine-1"))

    def test_renewing_the_certificate_fails_no_pod_creation(self):
        self.ns.deploy(topology(), statefulset(engine(2)))
        self.engine()
        before = release.secret()
        served = [release.served_certificate(replica) for replica in release.replicas()]

        def renewed_everywhere():
            now = release.secret()
            if "renew" in now or now["ca.crt"] == before["ca.crt"]:
                return False
            return all(release.served_certificate(r) not in served for r in release.replicas())

        with meanwhile(self.admission_check()):
            system.patch("secret", "rankwire", {"stringData": {"renew": "now"}})
            eventually(renewed_everywhere, 180)
        self.ns.kubectl("scale", "statefulset/engine", "--replicas=2")
        self.assert_nics(self.engine("engine-1"))
        self.ns.report("engine-1")
