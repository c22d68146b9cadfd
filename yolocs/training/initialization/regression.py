"""Ridge regression between feature maps, the teacher's channel sensitivity, and setting a layer to a fitted result."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from yolocs.nn.blocks import Conv
from yolocs.nn.model import Model

MAX_SAMPLES = 16_384
MIN_SAMPLES_PER_WEIGHT = 8
"""With fewer distinct samples per weight of a filter, only its center tap is fitted."""
RIDGE_PENALTY = 0.01
"""A fraction of the mean input variance. A lower penalty gives large, canceling weights, which training disrupts."""
BACKFITTING_ROUNDS = 3
SENSITIVITY_IMAGE_COUNT, SENSITIVITY_BATCH_SIZE = 24, 4
SENSITIVITY_DAMPING = 0.03
"""Added to the diagonal of a gradient covariance, as a fraction of its mean. A new task may need directions that the
teacher's task does not use."""


class PatchSampler:
    """Samples the same random positions from feature maps that have the batch size, height and width of `reference`.

    `probabilities` holds a (batch, height, width) weight per position, for sampling with replacement. Without it,
    positions are sampled uniformly, without replacement.
    """

    def __init__(self, reference: Tensor, probabilities: Tensor | None = None) -> None:
        shape = reference.shape[0], *reference.shape[2:]
        if probabilities is None:
            indices = torch.randperm(reference[:, 0].numel())[:MAX_SAMPLES]
        else:
            sample_count = min(MAX_SAMPLES, 3 * probabilities.numel())
            indices = torch.multinomial(probabilities.flatten(), sample_count, replacement=True)
        self.image_index, self.y, self.x = torch.unravel_index(indices.sort().values, shape)
        self._distinct_count = len(indices.unique())

    def __call__(self, features: Tensor, size: int = 1) -> Tensor:
        """Return (samples, channels * size * size) zero-padded patches of `features`, ordered like filter weights."""
        padded = F.pad(features, [size // 2] * 4) if size > 1 else features
        taps = [padded[self.image_index, :, self.y + dy, self.x + dx] for dy in range(size) for dx in range(size)]
        return torch.stack(taps, 2).flatten(1)

    def get_patch_size(self, conv: nn.Conv2d) -> int:
        """Return the kernel size of `conv` if there are enough samples to fit all its taps, and otherwise 1."""
        return conv.kernel_size[0] if self._distinct_count >= MIN_SAMPLES_PER_WEIGHT * conv.weight[0].numel() else 1


class RidgeRegression:
    """Ridge regression on (samples, features) `inputs`, which are factorized once for any number of targets."""

    def __init__(self, inputs: Tensor) -> None:
        self._mean = inputs.mean(0)
        self._centered = inputs - self._mean
        gram = (self._centered.T @ self._centered).double()
        gram.diagonal().add_(RIDGE_PENALTY * gram.diagonal().mean() + 1e-6 * len(inputs))
        self._cholesky = torch.linalg.cholesky(gram)

    def fit(self, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return the (outputs, features) weights and the (outputs,) bias that predict (samples, outputs) `targets`."""
        target_mean = targets.mean(0)
        weights = torch.cholesky_solve((self._centered.T @ (targets - target_mean)).double(), self._cholesky).T.float()
        return weights, target_mean - weights @ self._mean

    def fit_reduced_rank(self, targets: Tensor, rank: int) -> tuple[Tensor, Tensor]:
        """Find at most `rank` input directions that best predict (samples, outputs) `targets`.

        Returns:
            The (directions, features) matrix, and its (samples, outputs) prediction of the centered targets.
        """
        weights, _ = self.fit(targets)
        basis, singular_values, _ = torch.linalg.svd(weights.double() @ self._cholesky, full_matrices=False)
        # Smaller singular values are rounding error.
        basis = basis[:, singular_values > 1e-4 * singular_values[0]][:, :rank].float()
        directions = basis.T @ weights
        return directions, self._centered @ directions.T @ basis.T


def fit_joint_directions(inputs: Iterable[Tensor], ranks: Sequence[int], targets: Tensor) -> list[Tensor]:
    """Find at most `ranks[i]` directions of each (samples, features) input, which together predict `targets`.

    This is backfitting: each input is fitted in turn to the residual of the others.
    """
    regressions, directions = [RidgeRegression(samples) for samples in inputs], {}
    predictions, residual = [torch.zeros(()) for _ in regressions], targets
    for _ in range(BACKFITTING_ROUNDS):
        for index, (regression, rank) in enumerate(zip(regressions, ranks, strict=True)):
            residual = residual + predictions[index]
            directions[index], predictions[index] = regression.fit_reduced_rank(residual, rank)
            residual = residual - predictions[index]
    return list(directions.values())


class Sensitivity:
    """Measures how strongly the channels of each `Conv` in `teacher` affect the inputs of its head.

    It backpropagates random gradients from those inputs, and sums the gradient covariance at each convolution's output.
    """

    def __init__(self, teacher: Model, images: Tensor) -> None:
        convs = [module.conv for module in teacher.layers[:-1].modules() if isinstance(module, Conv)]
        self._covariances = {conv: torch.zeros(conv.out_channels, conv.out_channels) for conv in convs}
        self._variances = {conv: torch.zeros(conv.out_channels) for conv in convs}
        hooks = [conv.register_forward_hook(self._record_output) for conv in convs]
        with torch.enable_grad():
            for batch in images[:SENSITIVITY_IMAGE_COUNT].split(SENSITIVITY_BATCH_SIZE):
                features = teacher.forward_features(batch.clone().requires_grad_())
                torch.autograd.backward(features, [torch.randn_like(x) / x.detach().norm() for x in features])
        for hook in hooks:
            hook.remove()

    def select_channels(self, block: Conv, count: int, candidates: slice = slice(None)) -> Tensor:
        """Return the sorted indices of the `count` channels among `candidates` whose removal would matter most."""
        scores = self._covariances[block.conv].diagonal() * self._variances[block.conv]
        ranked = torch.arange(len(scores))[candidates][scores[candidates].argsort(descending=True, stable=True)]
        return ranked[:count].sort().values

    def compute_error_weights(self, block: Conv, channels: Tensor) -> Tensor:
        """Return a matrix W such that `(errors @ W) ** 2` measures the effect of (samples, channels) errors."""
        covariance = self._covariances[block.conv][channels][:, channels].double()
        covariance = covariance / covariance.diagonal().mean().clamp(min=1e-300)
        return torch.linalg.cholesky(covariance + SENSITIVITY_DAMPING * torch.eye(len(channels))).float()

    def _record_output(self, conv: nn.Conv2d, _: Any, output: Tensor) -> None:
        self._variances[conv] += output.detach().var((0, 2, 3), correction=0)
        output.register_hook(partial(self._record_gradient, conv))

    def _record_gradient(self, conv: nn.Conv2d, gradient: Tensor) -> None:
        samples = gradient.permute(0, 2, 3, 1).flatten(0, 2)
        self._covariances[conv] += samples.T @ samples


def to_filters(weights: Tensor, conv: nn.Conv2d) -> Tensor:
    """Reshape (filters, in_channels * size * size) `weights` to filters, zero-padded to the kernel size of `conv`."""
    size = math.isqrt(weights.shape[1] // conv.in_channels)
    return F.pad(weights.unflatten(1, (-1, size, size)), [(conv.kernel_size[0] - size) // 2] * 4)


def set_filters(conv: nn.Conv2d, filters: Tensor) -> Tensor:
    """Set the first filters of `conv` to `filters` scaled to unit norm, and return their original norms.

    The remaining filters, and those that would be zero, stay random. BatchNorm cancels the scale of a filter, but the
    scale determines its effective learning rate. With equal norms, one learning rate suits all filters.
    """
    weight, norms = conv.weight[: len(filters)], filters.flatten(1).norm(dim=1)
    weight[norms > 1e-8] = (filters / norms.view(-1, 1, 1, 1))[norms > 1e-8]
    return norms


def calibrate_batch_norm(batch_norm: nn.Module, x: Tensor, bias: float = 0, channel_count: int | None = None) -> None:
    """Set the running statistics to those of the input `x`, and add `bias` to the first `channel_count` channels."""
    assert isinstance(batch_norm, nn.BatchNorm2d)
    batch_norm.running_var, batch_norm.running_mean = torch.var_mean(x, (0, 2, 3), correction=0)
    batch_norm.bias[:channel_count] += bias


def set_affine(block: Conv, x: Tensor, filters: Tensor, bias: Tensor) -> Tensor:
    """Make the first channels of `block` compute `filters` and `bias` before the activation, and return `block(x)`.

    This is exact with the running statistics. In training mode it holds for batches that have the statistics of `x`.
    """
    norms, channels, batch_norm = set_filters(block.conv, filters), slice(len(filters)), block.norm
    calibrate_batch_norm(batch_norm, conv_output := block.conv(x))
    assert isinstance(batch_norm, nn.BatchNorm2d)
    assert batch_norm.running_var is not None
    assert batch_norm.running_mean is not None
    batch_norm.weight[channels] = norms * (batch_norm.running_var[channels] + batch_norm.eps).sqrt()
    batch_norm.bias[channels] = norms * batch_norm.running_mean[channels] + bias
    return block.activation(batch_norm(conv_output))


def set_projection(block: Conv, x: Tensor, directions: Tensor, bias: float) -> Tensor:
    """Make the first channels of `block` project onto `directions`, with a mean of `bias`, and return `block(x)`."""
    set_filters(block.conv, to_filters(directions, block.conv))
    calibrate_batch_norm(block.norm, conv_output := block.conv(x), bias, len(directions))
    return block.activation(block.norm(conv_output))


def run_and_calibrate[Output](block: nn.Module, forward: Callable[[], Output]) -> Output:
    """Return `forward()`, during which each BatchNorm in `block` is calibrated on its input before it runs."""
    batch_norms = [module for module in block.modules() if isinstance(module, nn.BatchNorm2d)]
    hooks = [bn.register_forward_pre_hook(lambda bn, inputs: calibrate_batch_norm(bn, inputs[0])) for bn in batch_norms]
    output = forward()
    for hook in hooks:
        hook.remove()
    return output
