"""The numerics of INT8: the range of an activation, and the rounding of a convolution's weights."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import expit

from yolocs.structures import Array

MAX_WEIGHT = 63
"""Full 8-bit weights overflow the 16-bit sums of a CPU that has no VNNI."""
DAMPING = 0.01
"""Added to the diagonal of the input covariance, as a fraction of its mean."""
MIN_SILU_INPUT = -7.0
"""SiLU is within 0.007 of zero below this value."""
_RANGE_FRACTIONS = np.linspace(1, 0.4, 13)
_BLOCK_SIZE = 128


class Quantizer(NamedTuple):
    """Maps a value to the uint8 code `round(value / scale) + zero_point`."""

    scale: float
    zero_point: int

    def round_values(self, values: Array) -> Array:
        """Return `values` after quantization and dequantization."""
        return np.rint(values / self.scale).clip(-self.zero_point, 255 - self.zero_point) * self.scale


def fit_quantizer(samples: Array, feeds_silu: bool) -> Quantizer:
    """Return the quantizer with the least squared error on `samples`, which is measured after SiLU if `feeds_silu`."""

    def activate(values: Array) -> Array:
        return values * expit(values) if feeds_silu else values

    low, high = min(float(samples.min()), 0), max(float(samples.max()), 1e-6)
    low, expected = max(low, MIN_SILU_INPUT) if feeds_silu else low, activate(samples)
    scales = ((high * _RANGE_FRACTIONS - low) / 255).tolist()
    candidates = [Quantizer(scale, round(-low / scale)) for scale in scales]
    return min(candidates, key=lambda option: np.square(activate(option.round_values(samples)) - expected).sum())


def round_weights(weights: Array, covariance: Array) -> tuple[Array, Array]:
    """Round `weights` one input at a time, and correct each error with the inputs that remain.

    This is GPTQ (Frantar et al., 2022, arXiv 2210.17323), which minimizes the error of the outputs.

    Args:
        weights: (outputs, inputs).
        covariance: (inputs, inputs), of the layer's input.

    Returns:
        (outputs, inputs) int8 codes, and the (outputs,) float32 scales that they are multiplied by.
    """
    scales = (np.abs(weights).max(axis=1).clip(min=1e-8) / MAX_WEIGHT).astype(np.float32)
    # The inputs with the most variance go first, while many others can still absorb their errors.
    order = np.argsort(-covariance.diagonal(), kind="stable")
    hessian = covariance[np.ix_(order, order)].astype(np.float64)
    hessian[np.diag_indices_from(hessian)] += DAMPING * hessian.diagonal().mean() + 1e-9
    # The upper Cholesky factor of the inverse, from the factor of the matrix in reverse order.
    factor = solve_triangular(cholesky(hessian[::-1, ::-1], lower=True)[::-1, ::-1], np.eye(len(order)))
    codes = (weights / scales[:, None]).T[order].astype(np.float64)
    errors = np.zeros_like(codes)
    for start in range(0, len(codes), _BLOCK_SIZE):
        stop = min(start + _BLOCK_SIZE, len(codes))
        codes[start:stop] -= factor[:start, start:stop].T @ errors[:start]
        for index in range(start, stop):
            values = codes[index] - factor[start:index, index] @ errors[start:index]
            codes[index] = np.rint(values).clip(-MAX_WEIGHT, MAX_WEIGHT)
            errors[index] = (values - codes[index]) / factor[index, index]
    return codes[np.argsort(order)].T.astype(np.int8), scales
