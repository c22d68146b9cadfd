"""Runs training steps in one mode in a child process, times them, and compares their results with the eager step's."""

import math
import random
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from yolocs.data.loading.loader import pad_targets
from yolocs.runtime.device import set_cudnn_benchmark, synchronize
from yolocs.runtime.distributed import DistributedContext, init_child_process_group
from yolocs.runtime.host import tune_process
from yolocs.structures import Array, Batch
from yolocs.training.schedule import ScheduleValues
from yolocs.training.step_modes import StepMode
from yolocs.training.train_step import TrainStep

TensorSamples = dict[str, Array]
"""Sampled elements of each tensor that a step produces. A key describes the tensor in error messages."""

SAMPLES_PER_TENSOR = 2048
NOISE_FACTOR, RELATIVE_TOLERANCE = 4, 0.03
"""The allowed error of a tensor is `NOISE_FACTOR` times its rounding noise plus `RELATIVE_TOLERANCE` times its norm."""
ZERO_LR = ScheduleValues(weight_lr_factor=0, bias_lr_factor=0, momentum=0.9, accumulation_steps=1)
"""The optimizers do all their computation without changing the weights, so every mode runs with the same weights."""
WARMUP_STEPS = 3
"""The steps per layout that cover compilation, CUDA graph capture and the first replay."""
MAX_SCALE_HALVINGS = 24
SECONDS_PER_TIMING, TIMING_COUNT = 0.4, 3
BATCH_NORM_GAINS = 0.2, 0.8
"""The BatchNorm weights are multiplied by each in turn before a compared step. A deep network with random weights
amplifies rounding errors until they hide real errors, and small gains prevent that. The second gain detects a step
that uses stale weights."""


@dataclass(frozen=True)
class Workload:
    """The batch shapes and the gradient accumulation of one rank."""

    layouts: tuple[tuple[int, int], ...]
    """The (crops_per_image, side in pixels) of each batch layout of the run."""
    batch_size: int
    target_capacity: int
    """The padded length of a typical batch's targets."""
    accumulation_steps: int

    def generate_batch(self, layout: tuple[int, int], class_count: int, seed: int) -> Batch:
        """Generate a batch of random color patches, with random boxes of all sizes."""
        (crops_per_image, side), rng = layout, np.random.default_rng(seed)
        image_count, box_count = crops_per_image * self.batch_size, self.target_capacity * 3 // 4
        patches = torch.from_numpy(rng.integers(0, 256, (image_count, 3, side // 4, side // 4), np.uint8))
        images = F.interpolate(patches, (side, side)).permute(0, 2, 3, 1).contiguous()
        indices = rng.integers(0, (image_count, class_count), (box_count, 2))
        centers = rng.uniform(0.25, 0.75, (box_count, 2))
        sizes = np.exp(rng.uniform(-3.5, -1, (box_count, 1)) + rng.uniform(-0.3, 0.3, (box_count, 2)))
        gains = torch.from_numpy(rng.uniform(0.9, 1.1, (image_count, 3))).float()
        return Batch(images, pad_targets(np.column_stack([indices, centers, sizes])), gains, crops_per_image)


@dataclass(frozen=True)
class Measurement:
    """The speed, memory use and numerical results of one mode on one rank."""

    seconds: float
    """The time per batch."""
    memory_fraction: float
    """The peak memory of a step, as a fraction of the GPU memory that is available to the process. It is 0 on a CPU."""
    samples: TensorSamples
    perturbed_samples: TensorSamples
    """The samples after perturbing the weights by a rounding error. Only the reference has them."""


@dataclass(frozen=True)
class StepBenchmark:
    """The picklable inputs from which a child process builds and benchmarks the training step."""

    build_step: Callable[..., TrainStep]
    """Builds the training step from the keyword argument `mode`."""
    workload: Workload
    device: torch.device
    thread_count: int

    def measure_mode(self, mode: StepMode, is_reference: bool, group_id: str) -> Measurement:
        """Benchmark `mode`. The child processes of all ranks must call this concurrently, with the same `group_id`."""
        tune_process()
        torch.set_num_threads(self.thread_count)
        if self.device.type == "cuda":
            torch.cuda.set_device(self.device)
        distributed = init_child_process_group(self.device, group_id)
        with set_cudnn_benchmark(True):
            runner = _StepRunner(self.build_step(mode=mode), self.workload, distributed)
            runner.warm_up()
            samples = runner.collect_samples(noise=0)
            # On a GPU, FP32 convolutions use TF32, whose mantissa is as short as that of fp16.
            rounding_error = torch.finfo(torch.bfloat16 if mode.precision == "bf16" else torch.float16).eps / 2
            perturbed = runner.collect_samples(rounding_error) if is_reference else {}
            measurement = Measurement(runner.measure_batch_seconds(), runner.get_memory_fraction(), samples, perturbed)
        distributed.barrier()  # A rank that exits early could break the last collective operation of the others.
        return measurement


def find_mismatch(actual: TensorSamples, expected: TensorSamples, perturbed: TensorSamples) -> str:
    """Describe the first tensor of `actual` that is outside the tolerance, or return "" if there is none.

    `expected` comes from the eager step, and `perturbed` from that step with its weights perturbed by a rounding error.
    """
    for name, values in expected.items():
        magnitude, error, noise = (np.linalg.norm(x) for x in (values, actual[name] - values, perturbed[name] - values))
        if not np.isfinite(error + noise):
            return f"{name} is not finite"
        if error > NOISE_FACTOR * noise + RELATIVE_TOLERANCE * magnitude:
            return f"{name} differs from the eager step's" + (f" by {error / magnitude:.0%}" if magnitude else "")
    return ""


def _sample_elements(tensor: Tensor) -> Array:
    """Return at most `SAMPLES_PER_TENSOR` elements, at indices that depend only on the size of `tensor`."""
    values = tensor.detach().flatten()
    if len(values) > SAMPLES_PER_TENSOR:
        values = values[torch.from_numpy(np.random.default_rng(0).integers(len(values), size=SAMPLES_PER_TENSOR))]
    return values.float().cpu().numpy().copy()


class _StepRunner:
    """Runs a training step on two synthetic batches per layout."""

    def __init__(self, train_step: TrainStep, workload: Workload, distributed: DistributedContext) -> None:
        self._step, self._accumulation_steps, self._distributed = train_step, workload.accumulation_steps, distributed
        self._initial_state = {name: tensor.clone() for name, tensor in train_step.model.state_dict().items()}
        class_count, seeds = train_step.model.head.classes, (2 * distributed.rank, 2 * distributed.rank + 1)
        self._batch_pairs = [
            [workload.generate_batch(layout, class_count, seed).to(train_step.device) for seed in seeds]
            for layout in workload.layouts
        ]
        self._batch_count = 0

    def warm_up(self) -> None:
        """Run the first steps of each layout, and raise `RuntimeError` if compilation or CUDA graph capture fails."""
        for batches in self._batch_pairs:
            for _ in range(WARMUP_STEPS):
                self._step.train_batch(batches[0], ZERO_LR, step=True)
        if failure := self._step.failure:
            raise RuntimeError(failure)
        if self._step.device.type == "cuda":
            torch.cuda.reset_peak_memory_stats(self._step.device)  # cuDNN's algorithm search uses all free memory.

    def collect_samples(self, noise: float) -> TensorSamples:
        """Sample the loss, the gradients and the BatchNorm statistics in two steps of each layout.

        `noise` is the relative standard deviation of a random perturbation of the weights.
        """
        for _ in range(MAX_SCALE_HALVINGS):
            loss_scale = self._step.scaler.get_scale()
            samples = self._run_compared_steps(noise)
            # A lower loss scale means that fp16 overflowed, which is normal in the first steps of a run.
            if self._step.scaler.get_scale() >= loss_scale:
                break
        return samples

    def measure_batch_seconds(self) -> float:
        """Return the time per batch: the minimum of `TIMING_COUNT` timings, averaged over the layouts."""
        best_times = []
        for batches in self._batch_pairs:
            step_count = math.ceil(SECONDS_PER_TIMING / max(self._distributed.all_gather(self._time_steps(batches, 1))))
            best_times.append(min(self._time_steps(batches, step_count) for _ in range(TIMING_COUNT)))
        return float(np.mean(best_times)) / self._accumulation_steps

    def get_memory_fraction(self) -> float:
        """Return `Measurement.memory_fraction` for the steps since `warm_up`."""
        if (device := self._step.device).type != "cuda":
            return 0
        available_bytes = torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
        return torch.cuda.max_memory_allocated(device) / available_bytes

    def _run_compared_steps(self, noise: float) -> TensorSamples:
        """Make one attempt of `collect_samples`, from the initial weights."""
        model = self._step.model
        model.load_state_dict(self._initial_state)
        torch.manual_seed(bool(noise))  # With another seed, the perturbed samples include the noise of dropout.
        # The other seeds are fixed. A CUDA graph replays one such random value forever, which must count as an error.
        random.seed(0)
        np.random.seed(0)
        with torch.no_grad():
            for parameter in model.parameters() if noise else ():
                parameter.mul_(1 + noise * torch.randn_like(parameter))
        self._batch_count = 0
        samples: dict[str, list[Array]] = {}
        for gain in BATCH_NORM_GAINS:
            with torch.no_grad():
                for module in model.modules():
                    if isinstance(module, torch.nn.BatchNorm2d | torch.nn.SyncBatchNorm) and module.affine:
                        module.weight.mul_(gain)
            for batches in self._batch_pairs:
                tensors = {"the loss": torch.stack(self._accumulate_gradients(batches))}
                for name, parameter in model.named_parameters():
                    if parameter.requires_grad:
                        gradient = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad
                        tensors[f"the gradient of {name}"] = gradient / self._step.scaler.get_scale()
                tensors |= {name: tensor for name, tensor in model.named_buffers() if tensor.is_floating_point()}
                for name, tensor in tensors.items():
                    samples.setdefault(name, []).append(_sample_elements(tensor))
                self._step.step_optimizers(ZERO_LR)
        return {name: np.concatenate(arrays) for name, arrays in samples.items()}

    def _accumulate_gradients(self, batches: list[Batch]) -> list[Tensor]:
        """Accumulate the gradients of one optimizer step, and return the loss terms of each batch.

        The two `batches` alternate, which detects a step that uses a stale batch.
        """
        loss_terms = []
        for is_last in [False] * (self._accumulation_steps - 1) + [True]:
            self._batch_count += 1
            loss_terms.append(self._step.accumulate_gradients(batches[self._batch_count % 2], sync=is_last))
        return loss_terms

    def _time_steps(self, batches: list[Batch], step_count: int) -> float:
        """Return the mean seconds per optimizer step."""
        synchronize(self._step.device)
        start_time = time.perf_counter()
        for _ in range(step_count):
            self._accumulate_gradients(batches)
            self._step.step_optimizers(ZERO_LR)
        synchronize(self._step.device)
        return (time.perf_counter() - start_time) / step_count
