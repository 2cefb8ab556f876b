"""Lets SGLang's Mooncake code be imported from its wheel without PyTorch and the rest of SGLang."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

STOOD_IN = {"sglang", "torch", "requests", "psutil", "zmq"}

# These are run as they are in the wheel.
REAL = {
    "sglang.srt.environ",
    "sglang.srt.mem_cache.hicache_storage",
    "sglang.srt.mem_cache.storage.mooncake_store.mooncake_store",
    "sglang.srt.mem_cache.storage.mooncake_store.mooncake_hbm_segment",
    "sglang.srt.distributed.device_communicators.kv_transfer_engine",
    "sglang.srt.distributed.device_communicators.mooncake_transfer_engine",
    "sglang.srt.utils.network",
}


class Anything:
    def __init__(self, *args: object, **kwargs: object) -> None:
        pass


class StandIn(ModuleType):
    """A module in which every name is a class that does nothing."""

    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return Anything

    @staticmethod
    def run_with_deadline(function: Any, **limits: object) -> Any:
        """SGLang starts Mooncake's engine through this."""
        return function()


class Importer:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name.partition(".")[0] not in STOOD_IN or name in REAL:
            return None
        spec = ModuleSpec(name, Loader())  # type: ignore[arg-type]
        real = PathFinder.find_spec(name, path)
        spec.submodule_search_locations = list((real and real.submodule_search_locations) or [])
        return spec


class Loader:
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        pass


def install() -> None:
    """Goes after Rankwire's hook, as the importer of the real PyTorch would."""
    sys.meta_path.insert(sys.meta_path.index(PathFinder), Importer())
