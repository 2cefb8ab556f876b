"""The ranks of one run. They meet through files in a folder that both guests share."""

from __future__ import annotations

import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


class Group:
    def __init__(self, folder: Path, rank: int, size: int) -> None:
        self.folder = folder
        self.rank = rank
        self.size = size
        self.peers = [other for other in range(size) if other != rank]
        # For a library that serves its peers only while it is called.
        self.while_waiting: Callable[[], object] = lambda: None
        self.round = 0

    def gather(self, mine: T) -> list[T]:
        """Returns each rank's value, once all have given theirs."""
        self.round += 1
        draft = self.folder / f"draft-{self.rank}"
        draft.write_bytes(pickle.dumps(mine))
        draft.rename(self.folder / f"round-{self.round}-{self.rank}")
        values = []
        for rank in range(self.size):
            file = self.folder / f"round-{self.round}-{rank}"
            while not file.exists():
                self.while_waiting()
                time.sleep(0.05)
            values.append(pickle.loads(file.read_bytes()))
        return values

    def barrier(self) -> None:
        self.gather(None)
