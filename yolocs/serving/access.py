"""Access control: the listening address, the API key, and the Host and Origin checks that apply without a key."""

import hmac
import ipaddress
import os
import re
import socket
from collections.abc import Mapping

from yolocs.config.serve_settings import API_KEY_VARIABLE
from yolocs.runtime.errors import YolocsError

MIN_KEY_LENGTH = 16
PUBLIC_PATHS = frozenset({"/", "/page.js", "/page.css", "/health", "/docs", "/openapi.json"})
"""The paths that need no API key. Their responses do not depend on the model."""
_KEY_HINT = 'To generate one: python -c "import secrets; print(secrets.token_urlsafe())"'
_HOST_HEADER = re.compile(r"(?:\[(?P<ipv6>[^]]+)]|(?P<name>[\w.-]+?)\.?)(?::\d+)?")


def read_api_key() -> str:
    """Return the API key from the environment, or "" if there is none. No message contains its value."""
    key = os.environ.get(API_KEY_VARIABLE, "").strip()
    if key and not (len(key) >= MIN_KEY_LENGTH and key.isascii() and key.isprintable()):
        raise YolocsError(f"{API_KEY_VARIABLE} must have at least {MIN_KEY_LENGTH} ASCII characters. {_KEY_HINT}")
    return key


def bind_socket(host: str, port: int, has_api_key: bool) -> socket.socket:
    """Return a TCP socket that is bound but not yet listening. Without a key, `host` must resolve to loopback."""
    try:
        addresses = socket.getaddrinfo(host.strip().strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise YolocsError(f"--host takes an IP address or a host name of this machine, not '{host}'") from None
    family, kind, protocol, _, address = min(addresses, key=lambda entry: entry[0] != socket.AF_INET)
    if not has_api_key and not is_loopback_address(str(address[0])):
        raise YolocsError(f"--host {host} is reachable from other machines, so set {API_KEY_VARIABLE}. {_KEY_HINT}")
    listener = socket.socket(family, kind, protocol)
    try:
        if os.name == "posix":  # On Windows, this option would allow binding a port that is in use.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise YolocsError(f"cannot listen on --host {host} --port {port}: {error.strerror}") from None
    return listener


def is_loopback_address(text: str) -> bool:
    """Return whether `text` is an IP address in a loopback range."""
    try:
        return ipaddress.ip_address(text).is_loopback
    except ValueError:
        return False


def find_access_error(path: str, headers: Mapping[str, str], api_key: str) -> tuple[int, str] | None:
    """Return the status and the message that deny a request, or None to allow it. `headers` has lowercase keys.

    Without `api_key`, the only protection is the loopback address, which a web page in a local browser can reach too.
    Such a request has the page's Origin, or after DNS rebinding the page's Host.
    """
    if api_key:
        if path in PUBLIC_PATHS or _has_api_key(headers, api_key):
            return None
        return 401, "the API key is missing or wrong; send the header 'Authorization: Bearer KEY'"
    host = headers.get("host", "localhost").lower()
    match = _HOST_HEADER.fullmatch(host)
    name = (match["ipv6"] or match["name"]) if match else ""
    if not (name == "localhost" or is_loopback_address(name)):
        return 403, f"the Host header must be localhost or a loopback address, unless {API_KEY_VARIABLE} is set"
    if headers.get("origin", f"http://{host}").lower().partition("://")[2] != host:
        return 403, "requests from a web page of another origin are not allowed"
    return None


def _has_api_key(headers: Mapping[str, str], api_key: str) -> bool:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    candidates = (token if scheme.lower() == "bearer" else "", headers.get("x-api-key", ""))
    return any(hmac.compare_digest(candidate.strip().encode(), api_key.encode()) for candidate in candidates)
