"""The settings of `serve`."""

from dataclasses import dataclass

from yolocs.config.command_settings import DetectorConfig
from yolocs.config.settings import setting

API_KEY_VARIABLE = "YOLOCS_API_KEY"
"""The key is not a setting, because other users can read a command line in the process list."""


@dataclass(frozen=True, kw_only=True)
class ServeConfig(DetectorConfig):
    """Serve a model over HTTP."""

    host: str = setting("127.0.0.1", f"the address to listen on; any but loopback needs a key in {API_KEY_VARIABLE}")
    port: int = setting(8000, "the TCP port; 0 selects a free one", minimum=0, maximum=65535)
    max_requests: int = setting(64, "the maximum detection requests in progress; further ones get 503", minimum=1)
    max_megabytes: float = setting(32.0, "the maximum size of a request body; a larger one gets 413", minimum=0.001)
    max_megapixels: float = setting(
        64.0, "the maximum size of an image; a larger one gets 413", minimum=0.001, maximum=160
    )
    upload_timeout: float = setting(30.0, "the seconds in which a request body must arrive, or get 408", minimum=0.1)
