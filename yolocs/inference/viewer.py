"""The `--view-img` window. It is imported only when used, since matplotlib is slow to import."""

from typing import Any

import matplotlib.pyplot as plt

from yolocs.io.sources import Frame
from yolocs.runtime.errors import YolocsError
from yolocs.structures import Image

IMAGE_DISPLAY_SECONDS = 1.0


class Viewer:
    """Displays annotated frames with matplotlib. Each stream has its own window, and all files share one."""

    def __init__(self) -> None:
        probe = plt.figure()
        is_interactive = probe.canvas.required_interactive_framework is not None
        plt.close(probe)
        if not is_interactive:
            raise YolocsError("--view-img needs a display, and Tk or Qt for matplotlib; results are saved without it")
        self._axes_images: dict[str, Any] = {}

    def show(self, frame: Frame, image: Image) -> bool:
        """Display `image` in the window of `frame`. Return False once the user has closed it or pressed q."""
        title = frame.input.label if frame.input.kind == "stream" else "YOLOCS"
        if title not in self._axes_images:
            axes = plt.figure(title, (9, 9 * image.shape[0] / image.shape[1])).add_axes((0, 0, 1, 1))
            axes.set_axis_off()
            self._axes_images[title] = axes.imshow(image, interpolation="nearest")
            plt.show(block=False)
        if not plt.fignum_exists(title):
            return False
        axes_image = self._axes_images[title]
        axes_image.set(data=image, extent=(0, image.shape[1], image.shape[0], 0))
        axes_image.figure.canvas.draw_idle()
        axes_image.figure.canvas.start_event_loop(IMAGE_DISPLAY_SECONDS if frame.input.kind == "image" else 0.001)
        return True
