"""Captures and replays CUDA graphs, which remove the kernel launch overhead that dominates small batches."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from yolocs.runtime.log import log

MAX_GRAPHS = 16
"""Each graph keeps its input and output tensors allocated. Shapes beyond this limit run eagerly."""
_capture_lock = threading.Lock()
"""A process can capture only one graph at a time."""


class CudaGraphs:
    """The CUDA graphs of one function, one for each set of input shapes that repeats.

    Each call executes the function exactly once, so it may modify tensors in place, as a training step does. The first
    two calls with a shape run eagerly, as warm-up for its capture. The graphs share one memory pool.
    """

    def __init__(self, device: torch.device) -> None:
        self._device, self._stream, self._pool = device, torch.cuda.Stream(device), torch.cuda.graph_pool_handle()
        self._seen_keys: set[Hashable] = set()
        self._graphs: dict[Hashable, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}
        self.failure = ""
        """The reason that a capture failed. No further capture is attempted once it is set."""

    @property
    def count(self) -> int:
        """The number of captured graphs."""
        return len(self._graphs)

    def run(self, function: Callable[..., Tensor], *inputs: Tensor, variant: Hashable = None) -> Tensor:
        """Return `function(*inputs)`, by replaying a graph if there is one. The result is valid until the next call.

        Args:
            function: It is not stored, since graphs in a reference cycle could be freed during another capture.
            inputs: Tensors on any device. Their shapes select the graph.
            variant: A key for everything else that changes the function's behavior.
        """
        key = variant, *(tensor.shape for tensor in inputs)
        with torch.cuda.device(self._device):
            if key in self._graphs:
                cuda_graph, static_inputs, result = self._graphs[key]
                for static_input, tensor in zip(static_inputs, inputs, strict=True):
                    static_input.copy_(tensor)
                cuda_graph.replay()
                return result
            if key in self._seen_keys and self.count < MAX_GRAPHS and not self.failure:
                static_inputs = [tensor.to(self._device, copy=True) for tensor in inputs]
                with self._use_side_stream():
                    result = function(*static_inputs)
                    self._capture_graph(key, function, static_inputs)
                return result
            self._seen_keys.add(key)
            static_inputs = [tensor.to(self._device) for tensor in inputs]
            with self._use_side_stream():
                return function(*static_inputs)

    @contextmanager
    def _use_side_stream(self) -> Iterator[None]:
        """Run the block on the stream that is used for capture.

        The default stream cannot be captured, and autograd and cuBLAS bind their state to the first stream they run on.
        """
        caller_stream = torch.cuda.current_stream(self._device)
        self._stream.wait_stream(caller_stream)
        with torch.cuda.stream(self._stream):
            yield
        caller_stream.wait_stream(self._stream)

    def _capture_graph(self, key: Hashable, function: Callable[..., Tensor], static_inputs: list[Tensor]) -> None:
        """Capture `function`. It must have just run eagerly on this thread: cuDNN cannot build plans in a capture."""
        cuda_graph = torch.cuda.CUDAGraph()
        try:
            # Capture restrictions apply only to this thread, since another may be pinning the next batch's memory.
            with (
                _capture_lock,
                torch.cuda.graph(cuda_graph, self._pool, self._stream, capture_error_mode="thread_local"),
            ):
                result = function(*static_inputs)
            self._graphs[key] = cuda_graph, static_inputs, result
        except RuntimeError as error:
            self.failure = f"capturing a CUDA graph failed: {str(error).splitlines()[0]}"
            log.warning(f"{self.failure}. New input shapes will run eagerly")
