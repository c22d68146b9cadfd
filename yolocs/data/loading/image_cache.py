"""A cache of decoded and resized images, in memory or on disk, that all loader processes share."""

import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from yolocs.data.dataset import Dataset, lengths_to_offsets
from yolocs.data.label_cache import hash_file_stats
from yolocs.ops.letterbox import fit_shape
from yolocs.runtime.cache import get_cache_path
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.host import SHARED_MEMORY, get_free_memory, get_free_shared_memory
from yolocs.runtime.shared_buffer import SharedBuffer
from yolocs.structures import Array, Image

if TYPE_CHECKING:  # Loader workers import this module, and must not import torch.
    from yolocs.runtime.distributed import DistributedContext

MAX_AUTO_MEMORY_FRACTION = 0.5
"""The mode `auto` selects `ram` if the cache needs less than this fraction of the free memory."""


class ImageCache:
    """Loads images, resized so that their long side is `imgsz`. It fills on demand, so training starts immediately.

    The storage is one buffer: a flag byte per image that marks it as cached, followed by the pixels of all images.
    """

    def __init__(self, dataset: Dataset, imgsz: int, mode: str, distributed: "DistributedContext") -> None:
        """Reserve the storage for `mode`, which is `auto`, `ram`, `disk` or `off`.

        This is a collective call. The ranks on one machine, and their workers, share one buffer.
        """
        self._dataset = dataset
        self._shapes = np.array([fit_shape(shape, (imgsz, imgsz)) for shape in dataset.shapes.tolist()], np.int64)
        self._offsets = len(dataset) + lengths_to_offsets(3 * self._shapes.prod(axis=1))
        self.nbytes = int(self._offsets[-1])
        free_bytes = min(distributed.all_gather(get_free_memory(shared=distributed.local_world_size > 1)))
        if mode == "auto":
            mode = "ram" if self.nbytes < MAX_AUTO_MEMORY_FRACTION * free_bytes else "off"
        if mode == "ram" and self.nbytes > free_bytes:
            is_limited_by_shm = distributed.local_world_size > 1 and free_bytes >= get_free_shared_memory()
            location = f" in {SHARED_MEMORY} (Docker's --shm-size)" if is_limited_by_shm else ""
            sizes = f"{self.nbytes / 1e9:.2f} GB and {free_bytes / 1e9:.2f} GB is free"
            raise YolocsError(f"--cache ram needs {sizes}{location}; use --cache disk")
        self.mode = mode or "off"
        self._path = self._reserve_file(imgsz) if mode == "disk" else None
        self._memory = _allocate_shared_buffer(self.nbytes, distributed) if mode == "ram" else None
        self._buffer: Array | None = None

    def __call__(self, index: int) -> Image:
        """Return the (height, width, 3) RGB image at `index`. It may be a view of the cache, so do not modify it."""
        height, width = self._shapes[index].tolist()
        if self.mode == "off":
            return self._dataset.read_image(index, (height, width))
        buffer = self._get_buffer()
        image = buffer[self._offsets[index] : self._offsets[index + 1]].reshape(height, width, 3)
        if not buffer[index]:  # No lock is needed, because two processes would write the same bytes.
            image[:] = self._dataset.read_image(index, (height, width))
            buffer[index] = 1
        return image

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_buffer": None}  # A worker maps the storage again.

    def _get_buffer(self) -> Array:
        if self._buffer is None:
            self._buffer = self._memory.array if self._memory else np.asarray(np.memmap(str(self._path), mode="r+"))
        return self._buffer

    def _reserve_file(self, imgsz: int) -> Path:
        """Allocate the file for this dataset and `imgsz`. A changed image or intensity range selects a new file."""
        image_paths = self._dataset.paths.tolist()
        revision = repr((hash_file_stats(image_paths)[0], self._dataset.intensity_range)).encode()
        path = get_cache_path("images", repr((image_paths, imgsz)).encode(), revision=revision)
        with open(path, "ab") as file:  # Several ranks may open it concurrently, so it must not be truncated.
            if self.nbytes - file.tell() > shutil.disk_usage(path.parent).free:
                size = f"{self.nbytes / 1e9:.1f} GB"
                raise YolocsError(f"--cache disk needs {size} in {path.parent}; move it with YOLOCS_CACHE")
            if sys.platform == "linux":  # Writing to a sparse memory map on a full disk would kill the process.
                os.posix_fallocate(file.fileno(), 0, self.nbytes)
            file.truncate(self.nbytes)
        return path


def _allocate_shared_buffer(size: int, distributed: "DistributedContext") -> SharedBuffer:
    """Allocate `size` bytes, once for all the ranks on this machine."""
    if distributed.local_world_size == 1 or not SHARED_MEMORY.is_dir():
        return SharedBuffer.allocate(size)
    path = SHARED_MEMORY / f"yolocs-{distributed.generate_shared_id()}"
    buffer = SharedBuffer(size, os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    distributed.all_gather(None)  # Waits until every rank has opened the file.
    path.unlink(missing_ok=True)  # The kernel now frees the memory with the last process, however that exits.
    return buffer
