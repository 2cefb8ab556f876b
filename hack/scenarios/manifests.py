"""The objects that scenarios apply."""

from __future__ import annotations

from cluster import Object

# See images.py.
STATIC, GLIBC = "engine:static", "engine:glibc"
SGLANG = ["python3", "-m", "sglang.launch_server"]
MOONCAKE_STORE = ["--enable-hierarchical-cache", "--hicache-storage-backend=mooncake"]


def resource(kind: str, name: str, spec: Object, version: str = "rankwire.dev/v1alpha1") -> Object:
    return {"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def topology(**source: object) -> Object:
    """For the StatefulSet `engine`. By default each pod discovers its node."""
    spec = {"targetRef": {"name": "engine"}, "topology": source or {"discover": {}}}
    return resource("InferenceTopology", "engine", spec)


def with_spec(manifest: Object, **fields: object) -> Object:
    return {**manifest, "spec": {**manifest["spec"], **fields}}


def engine(gpus: int, *args: str, limits: Object | None = None, **fields: object) -> Object:
    """A container that runs SGLang on all its GPUs. `limits` replace the usual GPUs and NICs."""
    return {
        "name": "engine",
        "image": STATIC,
        "command": [*SGLANG, f"--tp-size={gpus}", *args],
        "resources": {"limits": limits or {"nvidia.com/gpu": gpus, "rdma/ib": 1}},
        **fields,
    }


def helper(name: str, *command: str, **fields: object) -> Object:
    """A container that is no engine. By default it waits."""
    return {"name": name, "image": STATIC, "command": list(command or ["python3"]), **fields}


def variables(values: dict[str, str]) -> list[Object]:
    return [{"name": name, "value": value} for name, value in values.items()]


def pod(name: str, *containers: Object, **fields: object) -> Object:
    spec = {"terminationGracePeriodSeconds": 1, "containers": list(containers), **fields}
    return resource("Pod", name, spec, "v1")


def statefulset(*containers: Object, replicas: int = 1, **pod_fields: object) -> Object:
    labels = {"app": "engine"}
    template = {"metadata": {"labels": labels}, "spec": pod("", *containers, **pod_fields)["spec"]}
    spec = {
        "replicas": replicas,
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": labels},
        "template": template,
    }
    return resource("StatefulSet", "engine", spec, "apps/v1")
