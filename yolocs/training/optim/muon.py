"""Muon (Jordan et al., 2024), which orthogonalizes each momentum update, and its variant for whitened inputs.

`torch.optim.Muon` accepts only matrices, processes them one at a time, and computes in bf16, which most CPUs emulate.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch
import torch.distributed as dist
import torch.nn.functional as F
from torch import Tensor, nn

from yolocs.runtime.device import disable_autocast

NEWTON_SCHULZ_STEPS = 3
"""Five steps are standard. Three converge equally fast here, and their cost matters with a small batch."""
NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.7750, 2.0315

DAMPING = 0.1
"""Added to the diagonal of a covariance before whitening, as a fraction of the mean variance."""
WARMUP_BATCHES, STATISTICS_INTERVAL = 8, 48
"""The whitening statistics are updated on each of the first `WARMUP_BATCHES` batches, and then once per interval."""
STATISTICS_DECAY = 0.9
MAX_SAMPLES = 2048
"""The approximate number of positions of a feature map from which its statistics are computed."""
_STATISTICS_KEYS = ("channels", "taps", "input_variance", "output_variance")
"""The stored optimizer state keys of the values that `_compute_statistics` returns."""


class Muon(torch.optim.Optimizer):
    """Muon for convolution weights, each treated as a matrix with one row per filter.

    `dtype` is the precision of the orthogonalization. `step` overwrites the gradients.
    """

    def __init__(
        self, groups: Iterable[dict[str, Any]], momentum: float, weight_decay: float, dtype: torch.dtype
    ) -> None:
        super().__init__(groups, {"momentum": momentum, "weight_decay": weight_decay})
        self.dtype = dtype

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights = [weight for weight in group["params"] if weight.grad is not None]
            for weight in weights:
                if not self.state[weight]:
                    self.state[weight]["momentum_buffer"] = torch.zeros_like(weight)
            gradients, buffers = [w.grad for w in weights], [self.state[w]["momentum_buffer"] for w in weights]
            torch._foreach_lerp_(buffers, gradients, 1 - group["momentum"])
            torch._foreach_lerp_(gradients, buffers, group["momentum"])  # Nesterov momentum.
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            gains = [max(1, len(weight) ** 2 / weight.numel()) ** 0.5 for weight in weights]
            orthogonalize_tensors(gradients, self.dtype)
            torch._foreach_mul_(gradients, gains)
            torch._foreach_add_(weights, gradients, alpha=-group["lr"])


def orthogonalize_tensors(tensors: list[Tensor], dtype: torch.dtype) -> None:
    """Bring each tensor's singular values near 1, in place, by Newton-Schulz iteration in `dtype`.

    Each tensor is treated as a matrix of shape (len(tensor), -1). On a GPU, launching these small products takes longer
    than computing them. Therefore matrices of one shape are stacked, and stacks with the same shorter side share the
    operations on their Gram matrices.
    """
    by_shape = defaultdict(list)
    for tensor in tensors:
        by_shape[len(tensor), tensor.numel() // len(tensor)].append(tensor)
    stacks = [tensors[0].new_empty(len(group), *shape, dtype=dtype) for shape, group in by_shape.items()]
    ordered = [tensor for group in by_shape.values() for tensor in group]
    # The order of the columns does not matter, so each tensor keeps its layout, and one kernel copies them all.
    matrices = (matrix for stack in stacks for matrix in stack)
    views = [matrix.as_strided(tensor.shape, tensor.stride()) for matrix, tensor in zip(matrices, ordered, strict=True)]
    torch._foreach_copy_(views, ordered)
    norms = torch.stack(torch._foreach_norm(views)).add_(1e-7).view(-1, 1, 1).split([len(stack) for stack in stacks])

    by_side = defaultdict(list)
    for stack, norm in zip(stacks, norms, strict=True):
        short, long = sorted(stack.shape[1:])
        by_side[short, dtype == torch.float32 and long >= 2 * short].append(stack.div_(norm))
    for (_, use_grams), group in by_side.items():
        (_iterate_on_grams if use_grams else _iterate_on_matrices)(group)
    torch._foreach_copy_(ordered, views)


def _iterate_on_matrices(stacks: list[Tensor]) -> None:
    """Run the iteration in place on (count, rows, columns) `stacks`, which all have the same shorter side."""
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    current, counts = stacks, [len(stack) for stack in stacks]
    for step in range(1, NEWTON_SCHULZ_STEPS + 1):
        grams = _compute_grams(current)
        factors = torch.baddbmm(grams, grams, grams, beta=b, alpha=c).split(counts)
        current = [
            torch.baddbmm(x, *_order_operands(factor, x), beta=a, out=stack if step == NEWTON_SCHULZ_STEPS else None)
            for x, factor, stack in zip(current, factors, stacks, strict=True)
        ]


def _iterate_on_grams(stacks: list[Tensor]) -> None:
    """Run the same iteration on the small Gram matrices, which reads `stacks` only twice. It requires float32."""
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    grams, product = _compute_grams(stacks), None
    for step in range(1, NEWTON_SCHULZ_STEPS + 1):
        factor = torch.baddbmm(grams, grams, grams, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        product = factor if product is None else factor @ product
        if step < NEWTON_SCHULZ_STEPS:
            grams = factor @ grams @ factor
    assert product is not None
    pairs = zip(product.split([len(stack) for stack in stacks]), stacks, strict=True)
    torch._foreach_copy_(stacks, [torch.bmm(*_order_operands(factor, stack)) for factor, stack in pairs])


def _compute_grams(stacks: list[Tensor]) -> Tensor:
    """Return the Gram matrices of all `stacks` on their shorter side, as one (total_count, side, side) tensor."""
    counts, side = [len(stack) for stack in stacks], min(stacks[0].shape[1:])
    grams = stacks[0].new_empty(sum(counts), side, side)
    for stack, part in zip(stacks, grams.split(counts), strict=True):
        wide = stack if stack.shape[1] == side else stack.mT
        torch.bmm(wide, wide.mT, out=part)
    return grams


def _order_operands(factor: Tensor, stack: Tensor) -> tuple[Tensor, Tensor]:
    """Return the operands of the product that applies `factor` to the shorter side of `stack`."""
    return (factor, stack) if stack.shape[1] <= stack.shape[2] else (stack, factor.mT)


class WhitenedMuon(Muon):
    """Muon in coordinates in which the inputs of each convolution are whitened.

    The channels of a converted model are strongly correlated and have large means, so its dominant directions limit an
    unwhitened optimizer to tiny steps. Here a step changes a layer's output by about the learning rate in any
    direction. As in K-FAC, the input covariance is approximated as the Kronecker product of the covariances of the
    channels and of the taps (kernel positions).
    """

    def __init__(self, groups: Iterable[dict[str, Any]], momentum: float, dtype: torch.dtype) -> None:
        super().__init__(groups, momentum, 0.0, dtype)
        self._weights = [weight for group in self.param_groups for weight in group["params"]]
        self._factors: dict[Tensor, tuple[Tensor, Tensor, Tensor]] = {}

    @torch.no_grad()
    def update_statistics(self, model: nn.Module, forward: Callable[[], object]) -> None:
        """Update the whitening statistics if they are due, by calling `forward`, which must run `model` on a batch.

        Call this before each batch. It is a collective call.
        """
        shared_state = self.state[self._weights[0]]
        batch_index = shared_state["batches"] = shared_state.get("batches", -1) + 1
        if batch_index >= WARMUP_BATCHES and batch_index % STATISTICS_INTERVAL:
            return
        statistics: dict[Tensor, list[Tensor]] = {}

        def record_statistics(conv: nn.Conv2d, inputs: tuple[Tensor], output: Tensor) -> None:
            with disable_autocast(output.device):
                statistics[conv.weight] = _compute_statistics(conv, inputs[0], output)

        weights = set(self._weights)
        convs = [module for module in model.modules() if isinstance(module, nn.Conv2d) and module.weight in weights]
        hooks = [conv.register_forward_hook(record_statistics) for conv in convs]
        forward()
        for hook in hooks:
            hook.remove()
        for weight, values in statistics.items():
            state = self.state[weight]
            state.setdefault("momentum_buffer", torch.zeros_like(weight))
            for key, value in zip(_STATISTICS_KEYS, values, strict=True):
                if dist.is_initialized():  # All ranks must compute the same update.
                    dist.all_reduce(value.div_(dist.get_world_size()))
                state.setdefault(key, value).lerp_(value, max(1 / (batch_index + 1), 1 - STATISTICS_DECAY))
        self._factors.clear()

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        weights = [weight for weight in self._weights if weight.grad is not None]
        for weight in weights:
            if weight not in self._factors:
                self._factors[weight] = _compute_factors(*(self.state[weight][key] for key in _STATISTICS_KEYS))
            channel_matrix, tap_matrix, scales = self._factors[weight]
            _transform_filters(weight.grad, channel_matrix.T, tap_matrix, scales)
        # A Muon step from zero weights leaves only the update in each weight, which is then transformed back.
        previous_weights = [weight.clone() for weight in weights]
        torch._foreach_zero_(weights)
        super().step()
        for weight in weights:
            channel_matrix, tap_matrix, scales = self._factors[weight]
            _transform_filters(weight, channel_matrix, tap_matrix.T, scales)
        torch._foreach_add_(weights, previous_weights)


def _compute_statistics(conv: nn.Conv2d, x: Tensor, output: Tensor) -> list[Tensor]:
    """Compute the statistics of `conv` from its (batch, channels, height, width) input `x` and its `output`.

    Returns:
        The (in_channels, in_channels) second moments of the channels, the (taps, taps) covariance of the taps, the mean
        input variance, and the (out_channels,) output variances. The channel moments are not centered, so that steps
        along the mean are damped too.
    """
    samples, outputs = _sample_positions(x), _sample_positions(output)
    variance, mean = torch.var_mean(samples, 0, correction=0)
    subset = (x.float() - mean.view(-1, 1, 1))[:4, :: max(1, x.shape[1] // 8), :40, :40].flatten(0, 1)[:, None]
    patches = F.unfold(subset, conv.kernel_size, padding=conv.kernel_size[0] // 2).transpose(1, 2).flatten(0, 1)
    # A convolution with a bias outputs logits, which no BatchNorm rescales.
    output_variance = outputs.var(0, correction=0) if conv.bias is None else torch.ones_like(outputs[0])
    return [samples.T @ samples / len(samples), patches.T @ patches / len(patches), variance.mean(), output_variance]


def _sample_positions(features: Tensor) -> Tensor:
    """Subsample (batch, channels, height, width) `features` with an odd stride, to (samples, channels) float32."""
    positions = features.permute(0, 2, 3, 1).flatten(0, 2)
    return positions[:: len(positions) // MAX_SAMPLES | 1].float()


def _compute_factors(
    channels: Tensor, taps: Tensor, input_variance: Tensor, output_variance: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the whitening matrices of the channels and of the taps, and the (out_channels, 1, 1) filter scales."""
    taps = taps / (taps.diagonal().mean() + 1e-12)
    damping = DAMPING * input_variance + 1e-4 * channels.diagonal().mean() + 1e-8
    return _invert_cholesky(channels, damping), _invert_cholesky(taps, DAMPING), output_variance.sqrt().view(-1, 1, 1)


def _invert_cholesky(moments: Tensor, damping: Tensor | float) -> Tensor:
    """Return the inverse Cholesky factor of `moments + damping * I`, without error checks, which synchronize a GPU."""
    identity = torch.eye(len(moments), device=moments.device)
    factor = torch.linalg.cholesky_ex(moments + damping * identity).L
    inverse: Tensor = torch.linalg.solve_triangular(factor, identity, upper=False)
    return inverse


def _transform_filters(filters: Tensor, channel_matrix: Tensor, tap_matrix: Tensor, scales: Tensor) -> None:
    """Replace each filter, as a (taps, in_channels) matrix, with `scale * tap_matrix @ filter @ channel_matrix`."""
    channels_last = filters.permute(0, 2, 3, 1)
    result = channels_last.flatten(1, 2) @ channel_matrix
    result = tap_matrix @ result if len(tap_matrix) > 1 else result
    channels_last.copy_(result.mul_(scales).view(channels_last.shape))
