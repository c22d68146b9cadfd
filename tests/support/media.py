"""Synthetic images and videos with known objects."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from yolocs.data.sample import draw_sample_image
from yolocs.io.images.codec import write_image

SCENE, _, BOXES = draw_sample_image(np.random.default_rng(5))


def write_scene_image(name="a.png"):
    """Write `SCENE` to the path `name`, and return `name`."""
    write_image(Path(name), SCENE)
    return name


def write_scene_video(name, frame_count=12, codec="libx264", image=SCENE, rotation=0, format=None):
    """Write `frame_count` copies of `image` at 12.5 frames per second, and return `name`. `rotation` is in degrees."""
    with av.open(name, "w", format) as container:
        container.metadata["title"] = "cafe terrace"
        stream = container.add_stream(codec, Fraction(25, 2))
        stream.cctx.height, stream.cctx.width = image.shape[:2]
        stream.cctx.pix_fmt = "yuvj444p" if codec == "mjpeg" else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for _ in range(frame_count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")))
        container.mux(stream.encode())
    return name


def decode_output_video(path):
    """Assert that `path` is H.264 4:2:0, and return its frame times in seconds and its first frame as RGB."""
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        frames = list(container.decode(stream))
        assert (stream.cctx.codec.name, frames[0].format.name) == ("h264", "yuv420p")
        return [frame.time for frame in frames], frames[0].to_ndarray(format="rgb24")


def assert_same_boxes(actual, expected):
    """Assert that both hold the same non-empty boxes, to within 0.01 px."""
    assert len(actual) == len(expected) > 0
    np.testing.assert_allclose(actual.xyxy, expected.xyxy, atol=0.01)
