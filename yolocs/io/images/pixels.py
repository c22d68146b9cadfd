"""Converts decoded pixels to 8-bit RGB: scales high bit depths, and flattens transparency as a viewer does."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from yolocs.runtime.log import log
from yolocs.structures import Array, IntensityRange

MAX_NORMALIZED_VALUE = 1.25
"""Floats up to this value count as normalized to 0..1, since sharpening and resampling overshoot."""
NARROW_RANGE_FRACTION = 0.2
"""A range narrower than this fraction of the full scale may be stretched."""
NO_DATA = -9999
"""Rasters mark missing pixels with this value or a lower one."""
OUTLIER_FRACTION = 0.05
"""The fraction of a dataset's images, at each extreme, that does not affect its intensity range."""
NEAR_WHITE = 230
"""A foreground with at least this mean value would be invisible on a white background."""


def to_uint8(pixels: Array, intensity_range: IntensityRange | None) -> Array:
    """Scale `intensity_range`, by default measured from `pixels`, to 0..255. uint8 input is returned unchanged."""
    if pixels.dtype in (np.uint8, np.bool_):
        return pixels if pixels.dtype == np.uint8 else pixels * np.uint8(255)
    black, white = intensity_range or fit_intensity_range([measure_pixel_range(pixels)], pixels.dtype.kind == "f")
    with np.errstate(over="ignore"):
        values = np.clip(pixels, black, white, dtype=np.float32)
    # Operate in place, since allocating an array for a large image costs more than the arithmetic.
    values -= black
    values *= 255 / (white - black)
    values[np.isnan(values)] = 0
    scaled = np.rint(values, out=values).astype(np.uint8)
    if intensity_range and (scaled.max() <= 1 or scaled.mean() >= 250) and pixels.min() != pixels.max():
        _warn_of_clipping(intensity_range)
    return scaled


def measure_pixel_range(pixels: Array) -> tuple[float, float]:
    """Return the minimum and maximum of `pixels`, after a median filter has removed hot and dead pixels."""
    if pixels.dtype != np.uint16:
        with np.errstate(over="ignore"):
            pixels = pixels.astype(np.float32, copy=False)
        if not (is_finite := np.isfinite(pixels)).all():
            pixels = np.where(is_finite, pixels, NO_DATA)
    values: Array = cv2.medianBlur(np.ascontiguousarray(pixels), 3)
    if values.dtype.kind == "f" and values.min() <= NO_DATA:
        values = values[values > NO_DATA]
    return (float(values.min()), float(values.max())) if values.size else (0, 0)


def fit_intensity_range(ranges: Sequence[tuple[float, float]], is_float: bool) -> IntensityRange:
    """Fit one intensity range to images with the (minimum, maximum) `ranges`. `is_float` describes their dtype."""
    lows, highs = np.transpose(ranges)
    low = float(np.quantile(lows, OUTLIER_FRACTION, method="nearest"))
    high = float(np.quantile(highs, 1 - OUTLIER_FRACTION, method="nearest"))
    # Cameras store 10, 12 or 14 bits in 16, so the full scale is the smallest even bit depth that holds `high`.
    bits = max(8, (int(max(high, 0)).bit_length() + 1) // 2 * 2)
    full_scale = 1.0 if is_float and high <= MAX_NORMALIZED_VALUE else 2.0**bits - 1
    # A narrow range near zero is a dark image. One with an offset, or in units such as degrees, is a measurement.
    is_measurement = low > 2 * (high - low) or (is_float and full_scale > 1)
    is_narrow = is_measurement and high - low < NARROW_RANGE_FRACTION * full_scale
    is_signed = low < -high / 4
    return IntensityRange(low, high) if low < high and (is_narrow or is_signed) else IntensityRange(0.0, full_scale)


@cache
def _warn_of_clipping(intensity_range: IntensityRange) -> None:
    log.warning(
        "an image is nearly all black or all white after scaling: the model expects high-bit-depth values from "
        f"{intensity_range.black:g} to {intensity_range.white:g}, as in its training set"
    )


def flatten_alpha(color: Array, channel: Array) -> Array:
    """Composite `color` onto white, or onto black if it is itself nearly white.

    Args:
        color: (height, width, 1 or 3) uint8. It is returned unchanged if `channel` is not alpha.
        channel: (height, width) values of any dtype: the channel that followed the color channels.
    """
    channel = np.nan_to_num(channel)
    maximum = float(channel.max())
    integer_opaque = 255 if maximum <= 255 and channel.dtype != np.uint16 else 65535
    opaque = 1 if channel.dtype.kind in "fb" and maximum <= 1 else integer_opaque
    if maximum <= 0 or channel.min() >= opaque or not _is_alpha(color, channel, opaque):
        return color
    alpha = (channel.astype(np.float32) / opaque).clip(0, 1)[..., None]
    foreground = color * alpha
    background = 0 if foreground.mean() >= NEAR_WHITE * alpha.mean() else 255
    return np.rint(foreground + background * (1 - alpha)).astype(np.uint8)


def _is_alpha(color: Array, channel: Array, opaque: float) -> bool:
    """Return whether `channel` is transparency, and not infrared or depth, which files often mark as alpha.

    Transparency is mostly 0 or `opaque`, whereas those channels vary as an image does.
    """
    maximum, visible = channel.max(), channel > 0
    is_mask = visible.mean() < 0.25 or np.count_nonzero(channel == maximum) > 0.25 * np.count_nonzero(visible)
    if is_mask and maximum >= opaque / 2:
        return True
    foreground = color[visible]
    # If the foreground has a single color, the alpha channel holds the whole image.
    return bool((foreground == foreground[0]).all())
