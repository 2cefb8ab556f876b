"""Each real library, set up as an engine's rank sets it up. None is told a NIC by this file."""

from __future__ import annotations

import ctypes
import os
import time
from argparse import Namespace
from importlib import import_module
from ipaddress import IPv6Address
from typing import Protocol

from group import Group

PAYLOAD_BYTES = 1 << 20


class Library(Protocol):
    def __init__(self, group: Group, gpu: int, flags: Namespace) -> None: ...

    def send(self, sender: int, payload: bytes) -> None:
        """Every rank calls this. The sender's payload goes to each of the others."""

    def received(self, sender: int) -> bytes: ...


def succeed(status: int, what: str) -> None:
    if status < 0:
        raise RuntimeError(f"{what} failed with status {status}")


def native() -> ctypes.CDLL:
    return ctypes.CDLL("/run/proof/native.so", ctypes.RTLD_GLOBAL)


class Buffers:
    def __init__(self) -> None:
        self.outgoing = ctypes.create_string_buffer(PAYLOAD_BYTES)
        self.incoming = ctypes.create_string_buffer(PAYLOAD_BYTES)
        self.source = ctypes.addressof(self.outgoing)
        self.target = ctypes.addressof(self.incoming)

    def received(self, sender: int) -> bytes:
        return self.incoming.raw


class Ucc(Buffers):
    """An all-to-all collective of every rank."""

    def __init__(self, group: Group, gpu: int, flags: Namespace) -> None:
        super().__init__()
        self.group = group
        self.ucc = native()
        group.while_waiting = self.ucc.progress
        pointer = ctypes.c_void_p
        allgather = ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer, ctypes.c_size_t)
        self.callback = allgather(self.gather)
        succeed(self.ucc.join(group.rank, group.size, self.callback), "joining the UCC team")

    def gather(self, mine: int, everyones: int, size: int) -> int:
        joined = b"".join(self.group.gather(ctypes.string_at(mine, size)))
        ctypes.memmove(everyones, joined, len(joined))
        return 0

    def send(self, sender: int, payload: bytes) -> None:
        by_rank = ctypes.c_int * self.group.size
        sends, receives, offsets = by_rank(), by_rank(), by_rank()
        if sender == self.group.rank:
            self.outgoing.raw = payload
            for peer in self.group.peers:
                sends[peer] = PAYLOAD_BYTES
        else:
            receives[sender] = PAYLOAD_BYTES
        status = self.ucc.alltoallv(self.outgoing, sends, self.incoming, receives, offsets)
        succeed(status, "the UCC collective")


class MooncakeStore:
    """SGLang's HiCache backend, which reads the config and starts Mooncake's store itself."""

    def __init__(self, group: Group, gpu: int, flags: Namespace) -> None:
        hicache = import_module("sglang.srt.mem_cache.hicache_storage")
        backend = import_module("sglang.srt.mem_cache.storage.mooncake_store.mooncake_store")
        self.group = group
        self.backend = backend.MooncakeStore(
            hicache.HiCacheStorageConfig(
                tp_rank=gpu,
                tp_size=flags.size,
                pp_rank=0,
                pp_size=1,
                attn_cp_rank=0,
                attn_cp_size=1,
                is_mla_model=False,
                enable_storage_metrics=False,
                is_page_first_layout=False,
                model_name=None,
            )
        )
        self.store = self.backend.store
        self.segments = group.gather(self.store.get_hostname())

    def send(self, sender: int, payload: bytes) -> None:
        for peer in self.group.peers if sender == self.group.rank else []:
            placement = import_module("mooncake.store").ReplicateConfig()
            placement.preferred_segment = self.segments[peer]
            succeed(self.store.put(self.key(sender, peer), payload, placement), "Mooncake's put")

    def received(self, sender: int) -> bytes:
        return bytes(self.store.get(self.key(sender, self.group.rank)))

    def key(self, sender: int, receiver: int) -> str:
        return f"{self.group.folder.name}-{sender}-{receiver}"


class MooncakeTransfer(Buffers):
    """SGLang's prefill/decode engine, which looks its GPU up in --disaggregation-ib-device."""

    def __init__(self, group: Group, gpu: int, flags: Namespace) -> None:
        super().__init__()
        sglang = import_module(
            "sglang.srt.distributed.device_communicators.mooncake_transfer_engine"
        )
        self.group = group
        self.engine = sglang.MooncakeTransferEngine(
            os.environ["SGLANG_HOST_IP"], gpu, flags.disaggregation_ib_device
        )
        self.engine.register(self.source, PAYLOAD_BYTES)
        self.engine.register(self.target, PAYLOAD_BYTES)
        self.targets = group.gather((self.engine.get_session_id(), self.target))

    def send(self, sender: int, payload: bytes) -> None:
        self.outgoing.raw = payload
        for peer in self.group.peers if sender == self.group.rank else []:
            session, target = self.targets[peer]
            status = self.engine.transfer_sync(session, self.source, target, PAYLOAD_BYTES)
            succeed(status, "Mooncake's transfer")


class Nixl(Buffers):
    """NIXL's agent over the UCX in its own wheel, as vLLM's NixlConnector uses it."""

    def __init__(self, group: Group, gpu: int, flags: Namespace) -> None:
        super().__init__()
        nixl = import_module("nixl_cu12")
        self.group = group
        self.agent = nixl.nixl_agent(str(group.rank), nixl.nixl_agent_config(backends=["UCX"]))
        self.agent.register_memory(
            [(address, PAYLOAD_BYTES, 0, "") for address in (self.source, self.target)], "DRAM"
        )
        self.targets = group.gather(self.target)
        metadata = group.gather(self.agent.get_agent_metadata())
        for peer in group.peers:
            self.agent.add_remote_agent(metadata[peer])

    def send(self, sender: int, payload: bytes) -> None:
        self.outgoing.raw = payload
        for peer in self.group.peers if sender == self.group.rank else []:
            source, target = (
                self.agent.get_xfer_descs([(address, PAYLOAD_BYTES, 0)], "DRAM")
                for address in (self.source, self.targets[peer])
            )
            transfer = self.agent.initialize_xfer("WRITE", source, target, str(peer))
            state = self.agent.transfer(transfer)
            while state == "PROC":
                time.sleep(0.002)
                state = self.agent.check_xfer_state(transfer)
            if state != "DONE":
                raise RuntimeError(f"NIXL's transfer ended in state {state}")


def look_up_other_node() -> None:
    """Begins a connection from each NIC in UCX's variables, with their GID index.

    That is as far as this kernel's Soft-RoCE gets from inside a network namespace.
    """
    index = int(os.environ["UCX_IB_GID_INDEX"])
    for port in os.environ["UCX_NET_DEVICES"].split(","):
        nic = port.partition(":")[0]
        peer = IPv6Address(f"::ffff:10.0.0.2{nic[-1]}")
        succeed(native().resolve(nic.encode(), index, peer.packed), f"reaching {peer}")


LIBRARIES: dict[str, type[Library]] = {
    library.__name__: library for library in (Ucc, MooncakeStore, MooncakeTransfer, Nixl)
}
