"""Selects the device, and wraps the operations that depend on its type."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from yolocs.runtime.errors import YolocsError
from yolocs.runtime.host import cpu_count, get_free_memory, list_installed_gpus
from yolocs.runtime.log import format_count, log

CUDA_13_DRIVER, CUDA_13_CAPABILITY, CUDA_12_DRIVER = 580, 7.5, 525
"""The minimum driver versions and compute capability of PyTorch's CUDA builds."""
PRECISIONS = {torch.bfloat16: "bf16", torch.float16: "fp16", torch.float32: "fp32"}


def parse_gpu_indices(request: str) -> list[int]:
    """Parse a `--device` value such as '0', 'cuda:1' or '0,1', and check that each GPU exists and is usable."""
    parts = [part.strip().removeprefix("cuda").removeprefix(":") or "0" for part in request.lower().split(",")]
    if not all(part.isdecimal() for part in parts) or len(set(parts)) < len(parts):
        raise YolocsError(f"--device {request}: expected cpu, or distinct GPU indices such as 0 or 0,1")
    indices = [int(part) for part in parts]
    for index in indices:
        if cause := _diagnose_gpu(index):
            raise YolocsError(f"--device {request}: {cause}. --device cpu always works")
        if index >= (gpu_count := torch.cuda.device_count()):
            raise YolocsError(f"--device {request}: PyTorch sees {gpu_count} CUDA GPUs here; --device cpu always works")
    return indices


def select_device(request: str, training: bool = False) -> torch.device:
    """Return this process's device for the `--device` value `request`, by default the first GPU.

    With `training`, each torchrun rank gets the GPU of its local rank, and a GPU that PyTorch cannot use is an error,
    since the run could take weeks without it. Otherwise such a GPU causes a warning and a fallback to the CPU.
    """
    if torch.get_num_threads() > cpu_count() and "OMP_NUM_THREADS" not in os.environ:
        torch.set_num_threads(cpu_count())  # torch's default ignores a container's CPU quota
    request = request.strip()
    if request.lower() == "cpu":
        return torch.device("cpu")
    if re.fullmatch(r"(?!cuda)[a-z]+(:\d+)?", request.lower()):
        return _select_accelerator(request.lower())
    if request:
        indices = parse_gpu_indices(request)
        if len(indices) > 1 and not training:
            raise YolocsError(f"--device {request}: only training uses several GPUs; name one")
    elif cause := _diagnose_gpu(0):
        if training:
            raise YolocsError(f"{cause}. To train on the CPU instead, pass --device cpu")
        log.warning(f"{cause}. Falling back to the CPU")
        return torch.device("cpu")
    elif torch.cuda.is_available():
        indices = list(range(torch.cuda.device_count()))
    else:
        if accelerator := torch.accelerator.current_accelerator(check_available=True):
            log.info(f"Using the CPU. To try this machine's accelerator, pass --device {accelerator.type}")
        return torch.device("cpu")
    local_rank = int(os.environ.get("LOCAL_RANK", 0)) if training or not request else 0
    if local_rank >= len(indices):
        raise YolocsError(f"{local_rank + 1} or more processes were started for {len(indices)} GPUs")
    torch.cuda.set_device(indices[local_rank])
    return torch.device("cuda", indices[local_rank])


def _select_accelerator(request: str) -> torch.device:
    """Select a device other than a CPU or a CUDA GPU, such as 'mps' or 'xpu:1'."""
    device_type, _, index_text = request.partition(":")
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    if accelerator is None or accelerator.type != device_type:
        available = f"PyTorch has {accelerator.type if accelerator else 'no accelerator'} here"
        raise YolocsError(f"--device {request}: expected cpu, a GPU index, or a device type such as mps; {available}")
    index = int(index_text or os.environ.get("LOCAL_RANK", "0"))
    if index >= (count := torch.accelerator.device_count()):
        raise YolocsError(f"--device {request}: PyTorch sees {count} {device_type} devices here")
    if count > 1:
        torch.accelerator.set_device_index(index)
    log.warning(f"this project has not been run on {device_type}; compare a result with --device cpu")
    return torch.device(device_type, index)


def _diagnose_gpu(index: int) -> str | None:
    """Return why PyTorch cannot use GPU `index`, and what to install. Return None if it is usable or absent."""
    with warnings.catch_warnings(action="ignore"):  # torch's warnings give the same cause, but no fix
        if torch.cuda.is_available():
            if index >= torch.cuda.device_count() or torch.version.hip:
                return None
            major, minor = torch.cuda.get_device_capability(index)
            if any(_is_compatible_arch(target, major, minor) for target in torch.cuda.get_arch_list()):
                return None
            name, cause = torch.cuda.get_device_name(index), f"it has no code for sm_{major}{minor}"
            is_old = major + minor / 10 < CUDA_13_CAPABILITY
        elif gpus := list_installed_gpus():
            name, driver, capability = gpus[0]
            cause = "it is built for CPUs only"
            if torch.version.cuda:
                cause = f"its CUDA {torch.version.cuda} does not start with driver {driver}"
            if driver < CUDA_12_DRIVER:
                cause += f", and every build needs driver {CUDA_12_DRIVER} or later"
            is_old = driver < CUDA_13_DRIVER or capability < CUDA_13_CAPABILITY
        else:
            return None
    wheels = f"https://download.pytorch.org/whl/{'cu126' if is_old else 'cu130'}"
    return (
        f"PyTorch {torch.__version__} cannot use the {name}: {cause}. "
        f"Install a build that can: pip install --force-reinstall torch --index-url {wheels}"
    )


def _is_compatible_arch(target: str, major: int, minor: int) -> bool:
    """Return whether code for the architecture `target` runs on compute capability `major`.`minor`.

    `sm_80` runs on 8.0 and later 8.x GPUs. `compute_80` is JIT-compiled, and runs on 8.0 and all later GPUs.
    """
    prefix, _, version = target.partition("_")
    capability = divmod(int(version.rstrip("af")), 10)
    return capability <= (major, minor) and (prefix == "compute" or capability[0] == major)


def get_amp_dtype(device: torch.device, noamp: bool = False) -> torch.dtype:
    """Return the training dtype: bf16 where the hardware supports it, else fp16 on a GPU, else fp32."""
    if noamp:
        return torch.float32
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32


def enable_autocast(dtype: torch.dtype, device: torch.device) -> AbstractContextManager[object]:
    """Return a context that autocasts to `dtype`. For fp32 it does nothing."""
    return nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype)


def disable_autocast(device: torch.device) -> AbstractContextManager[object]:
    """Return a context that suspends autocast. For the meta device, which has none, it does nothing."""
    return nullcontext() if device.type == "meta" else torch.autocast(device.type, enabled=False)


def describe_device(device: torch.device, dtype: torch.dtype) -> str:
    """Format the device and precision for the log, as in `cpu (8 threads), bf16`."""
    precision = PRECISIONS[dtype]
    if device.type == "cuda":
        gpu = torch.cuda.get_device_properties(device)
        return f"{device} ({gpu.name}, {gpu.total_memory / 2**30:.0f} GiB), {precision}"
    if device.type != "cpu":
        return f"{device}, {precision}"
    return f"cpu ({format_count(torch.get_num_threads(), 'thread')}), {precision}"


def get_half_dtype(device: torch.device) -> torch.dtype:
    """Return the inference dtype for `--half`. On a GPU, fp16 is as fast as bf16 and gives more precise boxes."""
    return get_amp_dtype(device) if device.type == "cpu" else torch.float16


def has_fused_optimizers(device: torch.device) -> bool:
    """Return whether torch's optimizers accept `fused=True` on `device`."""
    return device.type in ("cpu", "cuda")


def get_usable_memory(device: torch.device) -> float:
    """Return the memory budget for training, in bytes. It is lower on a CPU or MPS, which use the system's RAM."""
    if device.type in ("cpu", "mps"):
        return 0.6 * get_free_memory()
    return 0.85 * torch.get_device_module(device).mem_get_info(device)[0]


def synchronize(device: torch.device) -> None:
    """Wait for all queued work on `device` to finish."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)


class Uploader:
    """Copies tensors to a device. On CUDA it uses a side stream, so that the copy overlaps the previous step."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._stream = torch.cuda.Stream(device) if device.type == "cuda" else None
        self.is_asynchronous = self._stream is not None
        """Whether copies use a side stream, and so benefit from pinned memory."""

    def __call__(self, *tensors: torch.Tensor) -> list[torch.Tensor]:
        if self._stream is None:
            return [tensor.to(self._device) for tensor in tensors]
        with torch.cuda.stream(self._stream):
            device_tensors = [tensor.to(self._device, non_blocking=True) for tensor in tensors]
        compute_stream = torch.cuda.current_stream(self._device)
        compute_stream.wait_stream(self._stream)
        for tensor in device_tensors:
            tensor.record_stream(compute_stream)
        return device_tensors


@contextmanager
def set_cudnn_benchmark(enabled: bool) -> Iterator[None]:
    """Set `cudnn.benchmark` within the block. It times kernels per shape, so it helps only if shapes repeat."""
    previous, torch.backends.cudnn.benchmark = torch.backends.cudnn.benchmark, enabled
    try:
        yield
    finally:
        torch.backends.cudnn.benchmark = previous
