"""Draws boxes and labels on an image, and on a contact sheet of many images."""

import colorsys
import importlib.util
import math
import os
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageDraw
import PIL.ImageFont

from yolocs.io.images.codec import read_resized, write_image
from yolocs.ops.boxes import box_areas, box_intersections
from yolocs.ops.letterbox import Letterbox, fit_shape
from yolocs.runtime.errors import YolocsError
from yolocs.structures import Detections, Image, IntensityRange, Shape

Color = tuple[int, int, int]
MAX_OCCLUSION = 0.2
"""The fraction of a box's area that other boxes' labels may cover in `draw_dense_detections`."""
LINE_COLOR, REGION_COLOR = (255, 220, 0), (0, 230, 255)
_FONT_LOCK = threading.Lock()  # A FreeType face is not thread-safe.
SHEET_SIZE = 16
"""The maximum number of images on a contact sheet."""
CELL_SIDE = 448
CELL_GAP = 4
MAX_BOXES = 300


def get_class_color(index: int) -> Color:
    """Return the RGB color of the class `index`. Hues are a golden angle apart, so any number stay distinct."""
    hue, value = (0.58 + index * 0.618034) % 1, (0.95, 0.8, 0.9)[index % 3]
    red, green, blue = (round(255 * channel) for channel in colorsys.hsv_to_rgb(hue, 0.85, value))
    return red, green, blue


def draw_detections(
    image: Image, detections: Detections, thickness: int | None = None, labels: bool = True, scores: bool = True
) -> Image:
    """Draw `detections` on the RGB `image` in place, with the highest score on top, and return `image`.

    Args:
        image: (height, width, 3) uint8 pixels.
        detections: The boxes in pixels of `image`, sorted by descending confidence.
        thickness: The line width in pixels, which also sets the font size. The default grows with the image.
        labels: Whether to draw a text label for each box.
        scores: Whether the labels include the confidence.
    """
    thickness = thickness or get_default_thickness(image.shape)
    _draw_boxes(image, detections, thickness)
    for patch, left, top in reversed(_render_labels(image, detections, thickness, scores)) if labels else ():
        paste_patch(image, patch, left, top)
    return image


def draw_zones(
    image: Image, zones: Sequence[tuple[Sequence[Sequence[float]], str]], thickness: int | None = None
) -> None:
    """Draw counting lines and regions on `image` in place, each with a caption at its first point.

    Args:
        image: (height, width, 3) uint8 pixels.
        zones: For each, its (x, y) points and its caption. Two points are a line, and more are a region.
        thickness: The line width in pixels, which also sets the font size.
    """
    thickness = thickness or get_default_thickness(image.shape)
    colors = [LINE_COLOR if len(points) == 2 else REGION_COLOR for points, _ in zones]
    outlines = [np.rint(points).clip(-(2**24), 2**24).astype(np.int32) for points, _ in zones]
    for outline, zone_color in zip(outlines, colors, strict=True):
        for color, width in (((0, 0, 0), thickness + 2), (zone_color, thickness)):
            cv2.polylines(image, [outline], len(outline) > 2, color, width, cv2.LINE_AA)
    caption_boxes = np.zeros((0, 4))
    for (_, caption), outline, color in zip(zones, outlines, colors, strict=True):
        patch = render_text(caption, _get_font_size(thickness), color)
        height, width = patch.shape[:2]
        x, y = outline[0].tolist()
        # The nearest position above or below that covers no earlier caption.
        for shift in sorted(range(-len(zones) - 1, len(zones) + 1), key=lambda shift: abs(shift + 1)):
            left, top = _clamp_position(image, patch, x, y + shift * height)
            box = np.array([[left, top, left + width, top + height]])
            if not box_intersections(box, caption_boxes).any():
                break
        paste_patch(image, patch, left, top)
        caption_boxes = np.vstack([caption_boxes, box])


def draw_dense_detections(image: Image, detections: Detections, scores: bool) -> Image:
    """Draw `detections` on `image` in place with thin boxes above the labels, and return `image`.

    A label is omitted if it overlaps another label or exceeds `MAX_OCCLUSION`, unless it is the first of its class.
    """
    patches, boxes = _render_labels(image, detections, 1, scores), detections.xyxy
    areas = np.maximum(box_areas(boxes), 1)
    occlusion = np.zeros(len(detections))
    label_boxes, labeled_classes = np.zeros((0, 4)), set()
    for index, ((patch, left, top), class_id) in enumerate(zip(patches, detections.class_id.tolist(), strict=True)):
        label_box = np.array([left, top, left + patch.shape[1], top + patch.shape[0]])
        added = box_intersections(label_box[None], boxes)[0] / areas
        added[index] = 0
        covers_label = box_intersections(label_box[None], label_boxes).any()
        covers_box = ((added > 0) & (occlusion + added > MAX_OCCLUSION)).any()
        if not (covers_label or covers_box) or class_id not in labeled_classes:
            paste_patch(image, patch, left, top)
            occlusion, label_boxes = occlusion + added, np.vstack([label_boxes, label_box])
            labeled_classes.add(class_id)
    _draw_boxes(image, detections, 1)
    return image


@lru_cache(maxsize=1024)
def render_text(text: str, size: int, background: Color) -> Image:
    """Return `text` as an RGB patch, at `size` pixels in black or white, whichever contrasts with `background`."""
    text = " ".join(text.encode(errors="replace").decode().split())  # A file name may not be valid Unicode.
    is_light = np.dot(background, (0.299, 0.587, 0.114)) > 140
    with _FONT_LOCK:
        font = _load_font(size)
        margin = size // 4
        patch = PIL.Image.new("RGB", (round(font.getlength(text)) + 2 * margin, sum(font.getmetrics())), background)
        PIL.ImageDraw.Draw(patch).text((margin, 0), text, "black" if is_light else "white", font)
    return np.asarray(patch)


def paste_patch(image: Image, patch: Image, left: int, top: int) -> None:
    """Copy `patch` into `image` at (`left`, `top`), shifted and cropped as necessary to stay inside."""
    patch = patch[: image.shape[0], : image.shape[1]]
    height, width = patch.shape[:2]
    left, top = _clamp_position(image, patch, left, top)
    image[top : top + height, left : left + width] = patch


def _clamp_position(image: Image, patch: Image, left: int, top: int) -> tuple[int, int]:
    return max(0, min(left, image.shape[1] - patch.shape[1])), max(0, min(top, image.shape[0] - patch.shape[0]))


def _draw_boxes(image: Image, detections: Detections, thickness: int) -> None:
    boxes = zip(np.rint(detections.xyxy).astype(int).tolist(), _get_colors(detections), strict=True)
    for (left, top, right, bottom), color in reversed(list(boxes)):
        cv2.rectangle(image, (left, top), (right - 1, bottom - 1), color, thickness)


def _get_colors(detections: Detections) -> list[Color]:
    """Return each detection's color, by track id if the detections are tracked and otherwise by class."""
    indices = detections.class_id if detections.tracker_id is None else detections.tracker_id
    return [get_class_color(index) for index in indices.tolist()]


def get_default_thickness(shape: Sequence[int]) -> int:
    """Return the line width in pixels for an image of `shape`."""
    return max(1, round(sum(shape[:2]) / 650))


def _get_font_size(thickness: int) -> int:
    return max(11, 6 * thickness + 2)


def _render_labels(image: Image, detections: Detections, thickness: int, scores: bool) -> list[tuple[Image, int, int]]:
    """Return each detection's label patch, with the left and top at which to paste it into `image`."""
    patches, names, font_size = [], detections.class_name, _get_font_size(thickness)
    if detections.tracker_id is not None:
        names = [f"#{track_id} {name}" for track_id, name in zip(detections.tracker_id.tolist(), names, strict=True)]
    for (box, confidence, _), name, color in zip(detections, names, _get_colors(detections), strict=True):
        patch = render_text(f"{name} {confidence:.2f}" if scores else name, font_size, color)
        left, top = round(float(box[0])) - thickness // 2, round(float(box[1]))
        patches.append((patch, *_clamp_position(image, patch, left, top - len(patch) if top >= len(patch) else top)))
    return patches


@lru_cache
def _load_font(size: int) -> PIL.ImageFont.FreeTypeFont:
    """Load the font that `YOLOCS_FONT` names, or else matplotlib's DejaVu Sans, without importing matplotlib."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None
    file = os.environ.get("YOLOCS_FONT") or Path(str(spec.origin)).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    try:
        return PIL.ImageFont.truetype(file, size)
    except OSError:
        raise YolocsError(f"cannot open the font {file}; YOLOCS_FONT must name a .ttf, .otf or .ttc file") from None


def save_contact_sheet(
    path: Path, images: Sequence[Image], detections: Sequence[Detections], captions: Sequence[str] = ()
) -> None:
    """Write a grid of the first `SHEET_SIZE` RGB `images` to `path`, each with its `detections` and caption."""
    images = images[:SHEET_SIZE]
    height, width = np.max([fit_shape(image.shape[:2], (CELL_SIDE, CELL_SIDE)) for image in images], axis=0).tolist()
    column_count = math.ceil(math.sqrt(len(images)))
    row_count = math.ceil(len(images) / column_count)
    sheet = np.full((row_count * (height + CELL_GAP), column_count * (width + CELL_GAP), 3), 255, np.uint8)
    for index, (image, boxes) in enumerate(zip(images, detections, strict=False)):
        letterbox = Letterbox.from_canvas(image.shape[:2], (height, width))
        boxes = replace(boxes, xyxy=letterbox.to_canvas(boxes.xyxy))[:MAX_BOXES]
        cell = draw_dense_detections(letterbox.apply(image), boxes, scores=bool((boxes.confidence < 1).any()))
        if captions:
            paste_patch(cell, render_text(captions[index][:48], 11, (40, 40, 40)), 0, height)
        row, column = divmod(index, column_count)
        paste_patch(sheet, cell, column * (width + CELL_GAP), row * (height + CELL_GAP))
    write_image(path, sheet[:-CELL_GAP, :-CELL_GAP])


def save_contact_sheets(
    image_paths: Sequence[str],
    shapes: Sequence[Shape],
    sheets: Sequence[tuple[Path, Sequence[Detections]]],
    intensity_range: IntensityRange | None = None,
) -> None:
    """Write several contact sheets of the same images, and decode each image only once.

    Args:
        image_paths: The image files.
        shapes: The (height, width) of each image.
        sheets: For each sheet, its path and the detections of each image, in source pixels.
        intensity_range: The black and white points of high-bit-depth images.
    """
    letterboxes = [Letterbox.from_max_shape(shape, (CELL_SIDE, CELL_SIDE), stride=1) for shape in shapes]
    thumbnails = [
        read_resized(path, letterbox.source_shape, letterbox.content_shape, intensity_range)
        for path, letterbox in zip(image_paths, letterboxes, strict=True)
    ]
    for sheet_path, detections in sheets:
        pairs = zip(detections, letterboxes, strict=True)
        scaled = [replace(boxes, xyxy=letterbox.to_canvas(boxes.xyxy)) for boxes, letterbox in pairs]
        save_contact_sheet(sheet_path, thumbnails, scaled, [os.path.basename(path) for path in image_paths])
