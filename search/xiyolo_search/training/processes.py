"""The processes that share a run under torchrun, or the one that trains alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import NamedTuple, TypeVar

import torch
from torch import distributed

MOST_LOADER_WORKERS = 8
# The others wait this long while the leader validates.
_PATIENCE = timedelta(hours=2)

Value = TypeVar("Value")


class Processes(NamedTuple):
    rank: int = 0
    total: int = 1
    on_this_machine: int = 1

    @classmethod
    def from_environment(cls) -> "Processes":
        if "LOCAL_RANK" not in os.environ:
            return cls()
        return cls(*(int(os.environ[name]) for name in ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE")))

    @property
    def leads(self) -> bool:
        """Only the leader validates, reports and writes files."""
        return self.rank == 0

    @property
    def spare_cores(self) -> int:
        return max(0, min(MOST_LOADER_WORKERS, (os.cpu_count() or 1) // self.on_this_machine - 1))

    def leaders(self, value: Value) -> Value:
        """The leader's `value`, in every process, so that only it needs the run's folder."""
        shared = [value]
        if self.total > 1:
            distributed.broadcast_object_list(shared)
        return shared[0]


@contextmanager
def joined_processes() -> Iterator[Processes]:
    processes = Processes.from_environment()
    if processes.total == 1:
        yield processes
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    backend = "nccl" if torch.cuda.is_available() else "gloo"
    distributed.init_process_group(backend, timeout=_PATIENCE)
    try:
        yield processes
    finally:
        distributed.destroy_process_group()
