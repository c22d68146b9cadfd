"""Simulates CUDA graphs on a CPU. A capture records operations and reverts their effects, and a replay repeats them.

As on a GPU, a replay runs none of the captured Python code: it uses the scalars of the capture, and the same memory.
"""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


def list_tensors(value):
    return [leaf for leaf in tree_leaves(value) if isinstance(leaf, torch.Tensor)]


class FakeCudaGraph(TorchDispatchMode):
    """Replaces `torch.cuda.CUDAGraph`. While it is the active dispatch mode, it records every operation."""

    def __init__(self):
        super().__init__()
        self.operations, self.initial_storages, self.replay_count = [], {}, 0

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        if operation is torch.ops.aten._local_scalar_dense.default:
            raise RuntimeError("operation not permitted when stream is capturing")
        for storage in (tensor.untyped_storage() for tensor in list_tensors((arguments, keywords))):
            if storage.data_ptr() not in self.initial_storages:
                self.initial_storages[storage.data_ptr()] = storage, storage.clone()
        result = operation(*arguments, **keywords or {})
        self.operations.append((operation, arguments, keywords or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        self.replay_count += 1
        for operation, arguments, keywords, result in self.operations:
            outputs = operation(*arguments, **keywords)
            for captured, replayed in zip(list_tensors(result), list_tensors(outputs), strict=True):
                if captured.data_ptr() != replayed.data_ptr():
                    captured.copy_(replayed)


@contextmanager
def capture_graph(cuda_graph, *_, **__):
    """Replace `torch.cuda.graph`: record the block's operations, and then restore the memory that they changed."""
    try:
        with cuda_graph:
            yield
    finally:
        for storage, content in cuda_graph.initial_storages.values():
            storage.copy_(content)


def install_fake_cuda_graphs(patch=setattr):
    """Replace the graph and stream functions of `torch.cuda`, through `patch(target, name, value)`."""
    for name in ("Stream", "current_stream"):
        patch(torch.cuda, name, lambda _: SimpleNamespace(wait_stream=lambda _: None))
    for name in ("graph_pool_handle", "stream", "device"):
        patch(torch.cuda, name, lambda *_: nullcontext())
    patch(torch.cuda, "CUDAGraph", FakeCudaGraph)
    patch(torch.cuda, "graph", capture_graph)
