"""Offers the kubelet GPUs and RDMA devices that exist only as a tree of files."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc

from machines import minor_of, render_node_of

SOCKETS = Path("/var/lib/kubelet/device-plugins")
MESSAGES, SERVICES = grpc.protos_and_services("device_plugin.proto")


class Plugin:
    """The method names are those of the kubelet's API."""

    def __init__(self, tree: Path, resource: str, count: int) -> None:
        self.tree = tree
        self.count = count
        endpoint = resource.replace("/", "-") + ".sock"
        self.server = grpc.server(ThreadPoolExecutor(4))
        SERVICES.add_DevicePluginServicer_to_server(self, self.server)
        self.server.add_insecure_port(f"unix://{SOCKETS / endpoint}")
        self.server.start()
        with grpc.insecure_channel(f"unix://{SOCKETS / 'kubelet.sock'}") as channel:
            request = MESSAGES.RegisterRequest(
                version="v1beta1", endpoint=endpoint, resource_name=resource
            )
            SERVICES.RegistrationStub(channel).Register(request, wait_for_ready=True, timeout=60)

    def grant(self, ids: list[str]) -> tuple[dict[str, str], list[str]]:
        """The variables and the parts of the tree that a container with these devices gets."""
        raise NotImplementedError

    def GetDevicePluginOptions(self, _request: Any, _context: Any) -> Any:
        return MESSAGES.Empty()

    def ListAndWatch(self, _request: Any, _context: Any) -> Iterator[Any]:
        devices = [{"id": str(i), "health": "Healthy"} for i in range(self.count)]
        yield MESSAGES.Devices(devices=devices)
        # The kubelet takes the end of this stream for the loss of the devices.
        threading.Event().wait()

    def Allocate(self, request: Any, _context: Any) -> Any:
        response = MESSAGES.AllocateResponse()
        for container in request.containers:
            env, parts = self.grant(list(container.device_ids))
            mounts = [
                {"container_path": f"/host/{p}", "host_path": str(self.tree / p), "read_only": True}
                for p in parts
            ]
            response.containers.add(env=env, mounts=mounts)
        return response


class NvidiaGpus(Plugin):
    """A device's id is the GPU's index in PCI order."""

    def grant(self, ids: list[str]) -> tuple[dict[str, str], list[str]]:
        env = {"RANKWIRE_HOST_ROOT": "/host", "ALLOTTED_GPUS": ",".join(ids)}
        return env, ["sys", "proc", *(f"dev/nvidia{minor_of(int(i))}" for i in ids)]


class AmdGpus(Plugin):
    def grant(self, ids: list[str]) -> tuple[dict[str, str], list[str]]:
        env = {"RANKWIRE_HOST_ROOT": "/host", "ALLOTTED_GPUS": ",".join(ids)}
        return env, ["sys", *(f"dev/dri/{render_node_of(int(i))}" for i in ids)]


class SharedRdma(Plugin):
    """Like the RDMA shared device plugin, one unit opens every NIC."""

    def grant(self, ids: list[str]) -> tuple[dict[str, str], list[str]]:
        return {}, ["dev/infiniband"]


class OwnRdma(Plugin):
    """Like EFA's plugin, a unit is one whole NIC, and no variable that Rankwire reads says which."""

    def grant(self, ids: list[str]) -> tuple[dict[str, str], list[str]]:
        verbs = self.tree / "sys/class/infiniband_verbs"
        names = [(verbs / f"uverbs{i}/ibdev").read_text().strip() for i in ids]
        return {"ALLOTTED_NICS": ",".join(names)}, [f"dev/infiniband/uverbs{i}" for i in ids]


def main() -> None:
    tree = Path(sys.argv[1])
    plugins = [
        NvidiaGpus(tree, "nvidia.com/gpu", 8),
        AmdGpus(tree, "amd.com/gpu", 8),
        SharedRdma(tree, "rdma/ib", 64),
        OwnRdma(tree, "rdma/own", 8),
    ]
    print("Registered", flush=True)
    for plugin in plugins:
        plugin.server.wait_for_termination()


if __name__ == "__main__":
    main()
