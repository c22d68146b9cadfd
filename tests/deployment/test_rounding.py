"""The INT8 numerics, against plain rounding."""

import numpy as np
import pytest

from yolocs.deployment.rounding import MAX_WEIGHT, fit_quantizer, round_weights


@pytest.mark.parametrize("input_count", [20, 300])
def test_corrected_rounding_has_less_output_error_than_nearest_rounding(input_count):
    rng = np.random.default_rng(input_count)
    inputs = rng.normal(size=(2000, 4)) @ rng.normal(size=(4, input_count)) + 0.1 * rng.normal(size=(2000, input_count))
    weights = rng.normal(size=(16, input_count))
    codes, scales = round_weights(weights, np.cov(inputs[:1000].T))
    nearest = np.rint(weights / scales[:, None])
    corrected_error, nearest_error = (
        (inputs[1000:] @ (c * scales[:, None] - weights).T).std() for c in (codes, nearest)
    )
    assert corrected_error < 0.6 * nearest_error
    assert np.abs(codes).max() <= MAX_WEIGHT


def test_uncorrelated_and_constant_inputs_get_nearest_rounding():
    weights = np.random.default_rng(0).normal(size=(5, 4))
    codes, scales = round_weights(weights, np.diag([1.0, 0, 3, 2]))
    np.testing.assert_array_equal(codes, np.rint(weights / scales[:, None]))


def test_range_ignores_the_inputs_that_silu_maps_to_zero():
    samples = np.linspace(-100, 7, 5000)
    plain, silu = (fit_quantizer(samples, feeds_silu) for feeds_silu in (False, True))
    assert (plain.scale, silu.scale) == pytest.approx((107 / 255, 14 / 255), rel=0.05)
