"""A QEMU guest that plays a GPU node, seen from the host."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

# The number of the NIC that shares each GPU's PCIe switch. It is out of order, so that a guess by
# number is wrong. GPUs 0 and 1 are on one NUMA node, 2 and 3 on the other.
NIC_BESIDE_GPU = [0, 3, 4, 2]
STORAGE_NIC = 1
POD_NETWORK_NIC = 9

# Ends a guest that hangs. A run takes minutes, but several times as long on a busy host.
LIFETIME_SECONDS = 3600


class GuestError(Exception):
    """The test bed itself failed, so nothing can be said about Rankwire."""


def option(path: Path) -> str:
    """QEMU reads a single comma as the end of a value."""
    return str(path).replace(",", ",,")


def hardware(node: int, cable: Path) -> list[str]:
    """Every NIC is on one hub. Its only other port leads to the other guest's hub."""
    words = ["-machine", "q35", "-cpu", "Nehalem", "-smp", "2,sockets=2", "-m", "3G"]

    def add_nic(number: int, bus: str) -> None:
        link = f"mac=52:54:00:00:0{node}:0{number},speed=100000,duplex=full,host_mtu=9000"
        words.extend(["-netdev", f"hubport,id=port{number},hubid=0"])
        words.extend(["-device", f"virtio-net-pci,bus={bus},netdev=port{number},romfile=,{link}"])

    for numa in (0, 1):
        words += f"""-object memory-backend-ram,id=memory{numa},size=1536M
            -numa node,nodeid={numa},cpus={numa},memdev=memory{numa}
            -device pxb-pcie,id=host{numa},bus=pcie.0,bus_nr={64 + 64 * numa},numa_node={numa}
            """.split()
    for gpu, nic in enumerate(NIC_BESIDE_GPU):
        words += f"""-device pcie-root-port,id=root{gpu},bus=host{gpu // 2},chassis={10 + gpu}
            -device x3130-upstream,id=switch{gpu},bus=root{gpu}
            -device xio3130-downstream,id=gpu{gpu},bus=switch{gpu},chassis={20 + gpu}
            -device xio3130-downstream,id=nic{gpu},bus=switch{gpu},chassis={30 + gpu}
            -blockdev null-co,node-name=disk{gpu}
            -device virtio-blk-pci,bus=gpu{gpu},drive=disk{gpu},class=0x0302""".split()
        add_nic(nic, f"nic{gpu}")
    words += ["-device", "pcie-root-port,id=storage,bus=host0,chassis=40"]
    add_nic(STORAGE_NIC, "storage")
    add_nic(POD_NETWORK_NIC, "pcie.0")
    own, other = (option(cable.with_suffix(f".{end}")) for end in (node, 1 - node))
    ends = f"local.type=unix,local.path={own},remote.type=unix,remote.path={other}"
    words += ["-netdev", f"dgram,id=cable,{ends}"]
    return [*words, "-netdev", "hubport,id=uplink,hubid=0,netdev=cable"]


class Guest:
    """Runs one shell script at a time. See `init` for the other side."""

    def __init__(self, node: int, packages: Path, shared: Path) -> None:
        self.node = node
        self.shared = shared
        self.environment = packages / "env"
        self.console = shared / f"console-{node}.log"
        self.errors = shared / f"qemu-{node}.log"
        self.jobs = 0
        debian = packages / "debian"
        libraries = [debian / "lib/x86_64-linux-gnu", debian / "usr/lib/x86_64-linux-gnu"]
        command: list[object] = ["nice", "-n", 5, "timeout", "--foreground", LIFETIME_SECONDS]
        command += [libraries[0] / "ld-linux-x86-64.so.2", "--library-path"]
        command += [":".join(map(str, libraries)), debian / "usr/bin/qemu-system-x86_64"]
        command += ["-L", debian / "usr/share/qemu", "-L", debian / "usr/share/seabios"]
        # With a thread for each CPU, this kernel panics in some boots.
        command += ["-accel", "tcg,thread=single", "-nodefaults", "-display", "none", "-no-reboot"]
        command += ["-serial", f"file:{self.console}", "-serial", "stdio"]
        command += ["-kernel", *debian.glob("boot/vmlinuz-*"), "-initrd", packages / "initramfs"]
        command += ["-append", "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check"]
        for tag, folder in {"debian": debian, "env": self.environment, "shared": shared}.items():
            access = "off" if folder == shared else "on"
            export = f"local,path={option(folder)},mount_tag={tag},security_model=none"
            command += ["-virtfs", f"{export},readonly={access},multidevs=remap"]
        with self.errors.open("w") as errors:
            self.qemu = subprocess.Popen(
                [*map(str, command), *hardware(node, shared / "cable")],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=os.environ | {"QEMU_MODULE_DIR": str(libraries[1] / "qemu")},
                text=True,
            )

    def status(self) -> int:
        """Waits for the end of the boot, or of the script that was started last."""
        assert self.qemu.stdout
        line = self.qemu.stdout.readline()
        if not line.strip().isdigit():
            logs = [log for log in (self.console, self.errors) if log.exists()]
            last_words = "".join(log.read_text(errors="replace")[-3000:] for log in logs)
            raise GuestError(f"guest {self.node} has stopped:\n{last_words}")
        return int(line)

    def start(self, script: str) -> Path:
        """Returns the file that takes the script's output."""
        assert self.qemu.stdin
        self.jobs += 1
        job = f"job-{self.node}-{self.jobs}"
        (self.shared / f"{job}.sh").write_text(
            f"""export PATH=/usr/sbin:/usr/bin:/sbin:/bin:/run/bin HOME=/tmp
            export JAVA_HOME=/usr/lib/jvm/java-17-openjdk-amd64
            ulimit -l unlimited
            {script}"""
        )
        print(job, file=self.qemu.stdin, flush=True)
        return self.shared / f"{job}.log"

    def run(self, script: str) -> str:
        log = self.start(script)
        if self.status():
            raise GuestError(f"in guest {self.node}, this failed:\n{script}\n{log.read_text()}")
        return log.read_text()

    def stop(self) -> None:
        self.qemu.terminate()
        self.qemu.wait()
