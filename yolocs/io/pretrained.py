"""Third-party checkpoints that can be downloaded by name, with their URLs, checksums and licenses."""

import os
from dataclasses import dataclass
from pathlib import Path

from yolocs.runtime.cache import get_cache_root
from yolocs.runtime.errors import YolocsError
from yolocs.runtime.files import compute_sha256, format_path
from yolocs.runtime.log import log
from yolocs.structures import UNKNOWN, Provenance

MAX_CHECKPOINT_BYTES = 2 << 30


@dataclass(frozen=True)
class Release:
    """A set of checkpoint files that are published under one base URL."""

    publisher: str
    license: str
    url: str
    digests: dict[str, str]
    """The SHA-256 of each file, by name. At least two unrelated public projects pin the same value."""


RELEASES = (
    Release(
        "Megvii",
        "Apache-2.0",
        "https://github.com/Megvii-BaseDetection/YOLOX/releases/download/0.1.1rc0",
        {
            "yolox_tiny.pth": "9de513de589ac98bb92d3bca53b5af7b9acfa9b0bacb831f7999d0f7afaee8f0",
            "yolox_s.pth": "f55ded7181e1b0c13285c56e7790b8f0e8f8db590fe4edb37f0b7f345c913a30",
            "yolox_m.pth": "60076992b32da82951c90cfa7bd6ab70eba9eda243e08b940a396f60ac2d19b6",
            "yolox_l.pth": "1e6b7fa6240375370b2a8a8eab9066b3cdd43fd1d0bfa8d2027fd3a51def2917",
            "yolox_x.pth": "5652330b6ae860043f091b8f550a60c10e1129f416edfdb65c259be6caf355cf",
        },
    ),
    Release(
        "Ultralytics",
        "GPL-3.0",
        "https://github.com/ultralytics/yolov5/releases/download/v7.0",
        {
            "yolov5n.pt": "4f180cf23ba0717ada0badd6c685026d73d48f184d00fc159c2641284b2ac0a3",
            "yolov5s.pt": "8b3b748c1e592ddd8868022e8732fde20025197328490623cc16c6f24d0782ee",
            "yolov5m.pt": "61d933360ba5a7733a36764996c800287d973889d875227f5beedd2473a97a56",
            "yolov5l.pt": "2f603b7354c25454d1270663a14d8ddc1eea98e5eebc1d84ce0c6e3150fa155f",
            "yolov5x.pt": "9f27a794fa0308e2606f90565164571d6f0a0ba18a3ce2e5e5d323b71c157859",
            "yolov5n6.pt": "496c05a2b991da15acc6c4408c63da287f2513a46c6756618776d4dd71170781",
            "yolov5s6.pt": "95bda9019ada63f37338308d0c81a66047a6fbaba061abaff271ba9334cf2a6f",
            "yolov5m6.pt": "7afe7fa0f29a8351467200a2a5a33c7996d1155ed6636c7edd8ca70b14951c64",
            "yolov5l6.pt": "b357b77f646b0190912985937c44e2923441369d5fda69ba86da2aa919212618",
            "yolov5x6.pt": "257c991b216d625427dc4d9c7c76d6c6d93cf3732797538da34bdc02f97bfef0",
        },
    ),
)


def find_release(name: str) -> Release | None:
    """Return the release that has a file called `name`, if there is one."""
    return next((release for release in RELEASES if name in release.digests), None)


def identify_checkpoint(path: Path) -> Provenance:
    """Return the provenance of the file `path`. The license is known only if its SHA-256 matches a published file."""
    digest = compute_sha256(path)
    for release in RELEASES:
        for name, expected in release.digests.items():
            if digest == expected:
                return Provenance(name, release.license, digest)
    return Provenance(path.name, UNKNOWN, digest)


def get_download_directory() -> Path:
    """Return the cache directory for downloaded weights.

    It is never evicted: it holds at most the files of `RELEASES`, which an offline machine cannot download again.
    """
    return get_cache_root() / "weights"


def fetch_release_file(name: str, release: Release) -> Path:
    """Return the cached path of the file `name` of `release`, and download it first if necessary.

    The file appears at that path only once it is complete and its SHA-256 is verified.
    """
    path = get_download_directory() / name
    if path.is_file():
        return path
    from filelock import FileLock

    from yolocs.io.download import download_file, fetch_size, strip_credentials

    url = f"{os.environ.get('YOLOCS_WEIGHTS_URL', release.url).rstrip('/')}/{name}"
    partial_path = path.with_name(f"{name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{name}.lock")):
            if path.is_file():  # Another process downloaded it while holding the lock.
                return path
            size_text = f"{size / 1e6:,.1f} MB, " if (size := fetch_size(url)) else ""
            log.info(f"Downloading {name}: {size_text}by {release.publisher}, under {release.license}")
            log.info(f"from {strip_credentials(url)} to {format_path(path.parent)}")
            try:
                download_file(url, partial_path, MAX_CHECKPOINT_BYTES)
            except YolocsError as error:
                raise YolocsError(f"{error}. You can also get the file another way, and give its path") from None
            if (digest := compute_sha256(partial_path)) != release.digests[name]:
                partial_path.unlink()
                raise YolocsError(
                    f"{strip_credentials(url)} gave a file with SHA-256 {digest}, not the published "
                    f"{release.digests[name]}, so it was deleted. Run the command again to retry"
                )
            partial_path.replace(path)
    except OSError as error:
        raise YolocsError(f"{path.parent}: {error.strerror or error}. Set YOLOCS_CACHE to another directory") from None
    return path
