"""GPU servers as the kernel shows them in /sys, /proc and /dev."""

from __future__ import annotations

import os
import shutil
import sys
from dataclasses import dataclass, replace
from pathlib import Path

_RENDER_GROUP = 109


@dataclass(frozen=True)
class Nic:
    name: str
    address: str
    efa: bool = False


@dataclass(frozen=True)
class Switch:
    """A PCI switch on a host bridge of its own, with at most one GPU."""

    numa: int
    gpu: str | None
    nics: tuple[Nic, ...]


@dataclass(frozen=True)
class Machine:
    switches: tuple[Switch, ...]
    amd: bool = False

    def with_nics(self, changes: dict[str, tuple[Nic, ...]]) -> Machine:
        """Puts other NICs in the place of each named one."""
        switches = tuple(
            replace(s, nics=tuple(new for n in s.nics for new in changes.get(n.name, (n,))))
            for s in self.switches
        )
        return replace(self, switches=switches)

    def write(self, root: Path) -> None:
        shutil.rmtree(root, ignore_errors=True)
        verbs = 0
        for number, switch in enumerate(self.switches):
            bridge = root / f"sys/devices/pci{number + 1:04x}:00"
            upstream = bridge / f"{number + 1:04x}:00:01.0/{number + 1:04x}:01:00.0"
            for slot, nic in enumerate(switch.nics, start=1):
                function = upstream / f"{number + 1:04x}:02:{slot:02x}.0/0000:{nic.address}"
                _function(root, function, "0x1d0f" if nic.efa else "0x15b3", "0x020700", switch)
                _rdma_device(root, function, nic, f"uverbs{verbs}")
                verbs += 1
            if switch.gpu:
                function = upstream / f"{number + 1:04x}:02:00.0/0000:{switch.gpu}"
                kind = ("0x1002", "0x120000") if self.amd else ("0x10de", "0x030200")
                _function(root, function, *kind, switch)
        for index, address in enumerate(sorted(s.gpu for s in self.switches if s.gpu)):
            (_amd_driver if self.amd else _nvidia_driver)(root, index, f"0000:{address}")


def set_port(root: Path, nic: str, up: bool) -> None:
    """In one step, since a container may be reading the tree."""
    _write(root / "new-state", "4: ACTIVE" if up else "1: DOWN")
    (root / "new-state").replace(root / "sys/class/infiniband" / nic / "ports/1/state")


def minor_of(gpu: int) -> int:
    """As on real servers, device minors do not follow PCI order."""
    return gpu ^ 2


def render_node_of(gpu: int) -> str:
    return f"renderD{128 + 8 * gpu}"


def _nvidia_driver(root: Path, gpu: int, address: str) -> None:
    information = root / "proc/driver/nvidia/gpus" / address / "information"
    _write(information, f"Device Minor: \t {minor_of(gpu)}")
    _write(root / f"dev/nvidia{minor_of(gpu)}", "")


def _amd_driver(root: Path, gpu: int, address: str) -> None:
    """Only root and the group `render` may open a render node."""
    name = render_node_of(gpu)
    (root / "sys/bus/pci/devices" / address / "drm" / name).mkdir(parents=True)
    properties = f"gfx_target_version 90402\ndrm_render_minor {name.removeprefix('renderD')}"
    _write(root / f"sys/class/kfd/kfd/topology/nodes/{gpu + 2}/properties", properties)
    node = root / "dev/dri" / name
    _write(node, "")
    os.chown(node, 0, _RENDER_GROUP)
    node.chmod(0o660)


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text + "\n")


def _link(link: Path, target: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(os.path.relpath(target, link.parent))


def _function(root: Path, folder: Path, vendor: str, pci_class: str, switch: Switch) -> None:
    _write(folder / "vendor", vendor)
    _write(folder / "class", pci_class)
    _write(folder / "numa_node", str(switch.numa))
    _link(root / "sys/bus/pci/devices" / folder.name, folder)


def _rdma_device(root: Path, function: Path, nic: Nic, verbs: str) -> None:
    folder = function / "infiniband" / nic.name
    _write(folder / "ports/1/state", "4: ACTIVE")
    _write(folder / "ports/1/link_layer", "Unknown" if nic.efa else "InfiniBand")
    _write(folder / "ports/1/rate", "100 Gb/sec (4X EDR)" if nic.efa else "400 Gb/sec (4X NDR)")
    _link(folder / "device", function)
    _link(root / "sys/class/infiniband" / nic.name, folder)
    _write(root / "sys/class/infiniband_verbs" / verbs / "ibdev", nic.name)
    _write(root / "dev/infiniband" / verbs, "")


# NVIDIA's pairing for GPU0 to GPU7, from the DGX H100 user guide.
DGX_PAIRING = ["mlx5_0", "mlx5_3", "mlx5_4", "mlx5_5", "mlx5_6", "mlx5_9", "mlx5_10", "mlx5_11"]
_DGX_NIC_BUSES = [0x18, 0x40, 0x4F, 0x5E, 0x9A, 0xC0, 0xCE, 0xDC]
DGX_NICS = [Nic(name, f"{_DGX_NIC_BUSES[i]:02x}:00.0") for i, name in enumerate(DGX_PAIRING)]

DGX_H100 = Machine(
    (
        *(Switch(i // 4, f"{_DGX_NIC_BUSES[i] + 3:02x}:00.0", (DGX_NICS[i],)) for i in range(8)),
        # Storage and management, which look just like the others but are near to no GPU.
        Switch(0, None, (Nic("mlx5_1", "29:00.0"), Nic("mlx5_2", "29:00.1"))),
        Switch(1, None, (Nic("mlx5_7", "aa:00.0"), Nic("mlx5_8", "aa:00.1"))),
    )
)

# The same wiring, with AMD's GPUs.
AMD_8 = replace(DGX_H100, amd=True)

# The same machine, with the names that udev gives.
UDEV_PAIRING = [f"ibp{bus}s0" for bus in _DGX_NIC_BUSES]
UDEV_DGX = DGX_H100.with_nics(
    {nic.name: (replace(nic, name=UDEV_PAIRING[i]),) for i, nic in enumerate(DGX_NICS)}
)

# GPU0 has two NICs and the others one, so that nothing tells which of the two is for compute.
AMBIGUOUS_DGX = DGX_H100.with_nics({"mlx5_0": (DGX_NICS[0], Nic("mlx5_12", "19:00.0"))})

# Like an AWS p5.48xlarge: four EFA devices beside each of eight GPUs.
_EFA_BUSES = [range(79 + 17 * gpu, 83 + 17 * gpu) for gpu in range(8)]
EFA_PAIRING = [",".join(f"rdmap{bus}s0" for bus in buses) for buses in _EFA_BUSES]
EFA_32 = Machine(
    tuple(
        Switch(
            gpu // 4,
            f"{buses.stop:02x}:00.0",
            tuple(Nic(f"rdmap{bus}s0", f"{bus:02x}:00.0", efa=True) for bus in buses),
        )
        for gpu, buses in enumerate(_EFA_BUSES)
    )
)

if __name__ == "__main__":
    DGX_H100.write(Path(sys.argv[1]))
