"""Shared memory that has no file name, so the kernel frees it with its last process, even after SIGKILL."""

import ctypes
import mmap
import os
import sys
import tempfile
import uuid
import weakref
from typing import Self

import numpy as np
from numpy.typing import NDArray

_MFD_CLOEXEC = 1


class SharedBuffer:
    """A zero-initialized block of bytes whose pages are allocated on first write.

    A pickled buffer refers to the same memory in a child process that inherits `descriptors`.

    Args:
        size: The length in bytes.
        handle: An open file descriptor, which the buffer then owns, or on Windows the name of a file mapping.
    """

    def __init__(self, size: int, handle: int | str) -> None:
        self._size, self._handle = size, handle
        if sys.platform == "win32":
            mapping = mmap.mmap(-1, size, tagname=str(handle))
        else:
            weakref.finalize(self, os.close, int(handle))
            os.ftruncate(int(handle), size)
            mapping = mmap.mmap(int(handle), size)
        self.array: NDArray[np.uint8] = np.frombuffer(mapping, np.uint8)

    @classmethod
    def allocate(cls, size: int) -> Self:
        """Create a buffer of `size` bytes. On Linux it does not count against Docker's limit on /dev/shm."""
        if sys.platform == "win32":
            return cls(size, f"yolocs-{uuid.uuid4().hex}")
        # Portable Python builds may lack `os.memfd_create` although the C library has the function.
        create = getattr(ctypes.CDLL(None), "memfd_create", None)
        if create and (descriptor := create(b"yolocs", _MFD_CLOEXEC)) >= 0:
            return cls(size, descriptor)
        with tempfile.TemporaryFile() as file:
            return cls(size, os.dup(file.fileno()))

    @property
    def descriptors(self) -> list[int]:
        """The file descriptors that a child process must inherit to unpickle this buffer."""
        return [self._handle] if isinstance(self._handle, int) else []

    def __reduce__(self) -> tuple[type[Self], tuple[int, int | str]]:
        return type(self), (self._size, self._handle)
