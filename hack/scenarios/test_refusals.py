"""A node that cannot be planned, and requests that the operator must turn down."""

import json
import time

import release
from cluster import NODE, TREE, eventually, meanwhile
from machines import AMBIGUOUS_DGX, set_port
from manifests import engine, statefulset, topology, variables
from process import Process
from scenario import Scenario


class RefusedPod(Scenario):
    def await_refusal(self, pod):
        eventually(lambda: "mlx5_12" in self.ns.log(pod))
        self.assertIn("mlx5_12", self.ns.await_condition("Ready", "PodRefused")["message"])
        self.assertIn("AmbiguousNics", self.ns.log(pod))

    def assert_waiting(self, pod):
        """An exit would have LeaderWorkerSet re-create the group at once, and so for ever."""
        self.assertFalse(Process.first_of(self.ns, pod).is_engine())
        status = self.ns.container_status(pod)
        self.assertEqual((status["ready"], status["restartCount"]), (False, 0))

    def test_it_waits_unready_without_exiting_and_starts_once_the_node_is_mended(self):
        AMBIGUOUS_DGX.write(TREE)
        self.ns.deploy(topology(), statefulset(engine(8)))
        self.await_refusal("engine-0")
        waiting = eventually(lambda: Process.first_of(self.ns, "engine-0"))
        with meanwhile(lambda: self.assert_waiting("engine-0")):
            time.sleep(10)

        set_port(TREE, "mlx5_12", up=False)
        process = self.engine()
        self.assert_nics(process)
        self.assertEqual(process.container_id, waiting.container_id)
        self.ns.await_condition("Ready", "True")
        self.assertEqual(self.ns.pods_scheduled(), ["engine-0"])

    def test_it_stops_a_rollout_and_the_status_keeps_the_cause(self):
        AMBIGUOUS_DGX.write(TREE)
        set_port(TREE, "mlx5_12", up=False)
        self.ns.deploy(topology(), statefulset(engine(2), replicas=2))
        old = self.engine("engine-0")
        self.engine("engine-1")
        self.ns.await_condition("RolledOut", "True")

        set_port(TREE, "mlx5_12", up=True)
        self.ns.apply(statefulset(engine(2, env=variables({"RELEASE": "2"})), replicas=2))
        self.await_refusal("engine-1")
        eventually(lambda: Process.first_of(self.ns, "engine-1"))
        with meanwhile(lambda: self.assert_waiting("engine-1")):
            time.sleep(5)
        self.assert_untouched(old)
        self.assertEqual(self.ns.pods_scheduled(), ["engine-0", "engine-1", "engine-1"])

        # With the node cordoned, the replacement cannot tell the cause again.
        self.addCleanup(self.ns.kubectl, "uncordon", NODE)
        self.ns.kubectl("cordon", NODE)
        self.ns.kubectl("delete", "pod", "engine-1")
        eventually(lambda: self.ns.get("itopo", "engine")["status"]["pods"]["refused"] == 0)
        self.assertRegex(
            self.ns.await_condition("Ready", "PodRefused")["message"], "engine-1.*mlx5_12"
        )


class BadRequests(Scenario):
    def test_a_pod_can_report_only_for_itself_and_only_a_valid_report(self):
        self.ns.deploy(topology(), statefulset(engine(2), replicas=2))
        sender, other = self.engine("engine-0"), self.engine("engine-1")
        stored = [self.ns.report(pod) for pod in ("engine-0", "engine-1")]
        token = sender.file("/run/rankwire/token")
        api_token = sender.file("/var/run/secrets/kubernetes.io/serviceaccount/token")
        unbound = self.ns.kubectl("create", "token", "default", "--audience=rankwire.dev").strip()
        valid = json.loads(stored[0])
        changed = json.dumps(
            {**valid, "warnings": [{"reason": "DistantNic", "message": "made up"}]}
        )

        for case, body, bearer, expected in [
            ("no token", changed, "", 401),
            ("not a token", changed, "nonsense", 401),
            ("a token for the API server", changed, api_token, 401),
            ("a token of no pod", changed, unbound, 401),
            ("not JSON", "{", token, 400),
            (
                "a container that it lacks",
                json.dumps({**valid, "container": "x"}),
                token,
                403,
            ),
        ]:
            with self.subTest(case):
                status, text = release.post("/report", body.encode(), bearer)
                self.assertEqual(status, expected, text)
                self.assertEqual([self.ns.report(pod) for pod in ("engine-0", "engine-1")], stored)

        self.assertEqual(release.post("/report", changed.encode(), token, length=40_000)[0], 413)
        self.assertEqual([self.ns.report(pod) for pod in ("engine-0", "engine-1")], stored)

        # A report has no field that names a pod, so the token alone decides whose it is.
        self.assertLess(release.post("/report", changed.encode(), token)[0], 300)
        eventually(lambda: "made up" in self.ns.report("engine-0"))
        self.assertEqual(self.ns.report("engine-1"), stored[1])
        self.assert_untouched(other, "engine-1")

    def test_a_malformed_or_oversized_admission_request_gets_a_clear_error(self):
        for case, body, length, expected, words in [
            ("not JSON", b"{", 0, 400, "not JSON"),
            ("no review", b"[]", 0, 400, "AdmissionReview"),
            ("deeply nested", b"[" * 1000, 0, 413, "levels"),
            ("too long", b"{", 1 << 30, 413, "bytes"),
        ]:
            with self.subTest(case):
                status, text = release.post("/pods", body, length=length)
                self.assertEqual(status, expected, text)
                self.assertIn(words, text)
        self.ns.deploy(topology(), statefulset(engine(2)))
        self.assert_nics(self.engine())
