"""Communication between the ranks of a torchrun job. A single process is a job with `world_size` 1."""

import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import torch
import torch.distributed as dist

if TYPE_CHECKING:
    from torch._C._distributed_c10d import Store

HANG_TIMEOUT = timedelta(minutes=20)
"""The timeout of collective operations. It allows for one rank compiling for minutes while the others wait."""
WAIT_TIMEOUT = timedelta(hours=6)
"""The timeout of `barrier`. It allows for long work on one rank, such as downloading COCO."""


@dataclass(frozen=True)
class DistributedContext:
    """This process's rank, and the collective operations of its job. With one process they need no process group."""

    rank: int = 0
    world_size: int = 1
    local_world_size: int = 1
    store: "Store | None" = field(default=None, compare=False)
    """The key-value store of the job. `barrier` waits on it, so `HANG_TIMEOUT` does not apply."""

    @property
    def is_main_process(self) -> bool:
        return self.rank == 0

    def all_gather[Value](self, value: Value) -> list[Value]:
        """Return every rank's picklable `value`, in rank order."""
        if self.world_size == 1:
            return [value]
        self.barrier()
        values: list[Any] = [None] * self.world_size
        dist.all_gather_object(values, value)
        return values

    def run_on_main_and_broadcast[Value](self, function: Callable[[], Value]) -> Value:
        """Call `function` on rank 0 only, and return its result on every rank."""
        result: Any = self.all_gather(function() if self.is_main_process else None)[0]
        return result

    def broadcast_tensors(self, tensors: Iterable[torch.Tensor]) -> None:
        """Overwrite `tensors` in place with rank 0's values."""
        for tensor in tensors if self.world_size > 1 else ():
            dist.broadcast(tensor, 0)

    def run_main_process_first[Value](self, function: Callable[[], Value]) -> Value:
        """Call `function` on rank 0 and then on the other ranks, so that they reuse the caches that it wrote."""
        results = [function()] if self.is_main_process else []
        self.all_gather(None)
        return results[0] if results else function()

    def generate_shared_id(self) -> str:
        """Return a new random ID that is the same on every rank."""
        return self.run_on_main_and_broadcast(lambda: uuid.uuid4().hex)

    def set_signal(self, name: str) -> None:
        """Set the flag `name` for all ranks, without blocking."""
        if self.store:
            self.store.set(name, "")

    def is_signal_set(self, name: str) -> bool:
        """Return whether any rank has called `set_signal(name)`."""
        return bool(self.store and self.store.check([name]))

    def barrier(self) -> None:
        """Block until every rank has called this method, for at most `WAIT_TIMEOUT`."""
        if not self.store:
            return
        generation, arrival_index = divmod(self.store.add("arrivals", 1) - 1, self.world_size)
        if arrival_index == self.world_size - 1:
            self.store.delete_key(f"barrier {generation - 1}")
            self.set_signal(f"barrier {generation}")
        self.store.wait([f"barrier {generation}"], WAIT_TIMEOUT)


@contextmanager
def init_distributed(device: torch.device) -> Iterator[DistributedContext]:
    """Initialize the process group under torchrun, and yield this process's context."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield DistributedContext()
        return
    dist.init_process_group(_select_backend(device), timeout=HANG_TIMEOUT)
    prefix = [uuid.uuid4().hex]  # the store outlives ranks that torchrun restarts
    dist.broadcast_object_list(prefix)
    yield _create_context(_connect_store(prefix[0]))
    dist.destroy_process_group()  # not on failure: it would block on ranks that torchrun is about to kill


def init_child_process_group(device: torch.device, name: str) -> DistributedContext:
    """Form a process group of one child process per rank. `name` must be unique to the group."""
    if (world_size := int(os.environ.get("WORLD_SIZE", 1))) == 1:
        return DistributedContext()
    rank, store, backend = int(os.environ["RANK"]), _connect_store(name), _select_backend(device)
    dist.init_process_group(backend, timeout=HANG_TIMEOUT, world_size=world_size, rank=rank, store=store)
    return _create_context(store)


def _select_backend(device: torch.device) -> str:
    backend = dist.get_default_backend_for_device(device)
    return backend if dist.is_backend_available(backend) else "gloo"  # Windows has no NCCL


def _connect_store(name: str) -> "Store":
    """Connect to torchrun's rendezvous store with the key prefix `name`, so that no further port is needed."""
    address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    return dist.PrefixStore(name, dist.TCPStore(*address))  # type: ignore[attr-defined]


def _create_context(store: "Store") -> DistributedContext:
    return DistributedContext(dist.get_rank(), dist.get_world_size(), int(os.environ.get("LOCAL_WORLD_SIZE", 1)), store)
