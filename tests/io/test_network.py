"""The HTTP client, against loopback servers that behave as real ones do."""

import base64
import random
from pathlib import Path

import pytest
from support.helpers import run_loopback_server, write_file

from yolocs import YolocsError
from yolocs.io import download
from yolocs.io.download import download_file, fetch_size, read_url

BODY = random.Random(0).randbytes(5000)


@pytest.fixture(autouse=True)
def retry_without_delay(monkeypatch):
    monkeypatch.setattr(download, "RETRY_SECONDS", (0, 0))


def send_response(request, status, body=b"", **headers):
    request.send_response(status)
    for name, value in headers.items():
        request.send_header(name.replace("_", "-"), str(value))
    request.end_headers()
    request.wfile.write(body)


def get_offset(request):
    return int(request.headers.get("Range", "bytes=0-")[6:-1])


@pytest.mark.parametrize("head_status", [200, 403, 405, 503])
def test_a_download_needs_neither_head_nor_a_length(head_status):
    def respond(request):
        send_response(request, *((head_status,) if request.command == "HEAD" else (200, BODY)))

    with run_loopback_server(respond) as address:
        assert fetch_size(f"http://{address}/a") is None
        download_file(f"http://{address}/a", path := write_file("a", "a stale start"), len(BODY))
    assert path.read_bytes() == BODY


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_download_resumes_through_outages_and_short_ranges(is_chunked):
    offsets = []

    def respond(request):
        offsets.append(offset := get_offset(request))
        part, status = BODY[offset : offset + 2000], 206 if offset else 200
        if len(offsets) % 2:
            send_response(request, 503)
        elif is_chunked:
            end = b"0\r\n\r\n" if offset + len(part) == len(BODY) else b""
            send_response(request, status, b"%x\r\n%s\r\n%s" % (len(part), part, end), Transfer_Encoding="chunked")
        else:
            content_range = f"bytes {offset}-{offset + len(part) - 1}/{len(BODY)}"
            send_response(request, 206, part, Content_Range=content_range, Content_Length=len(part))

    with run_loopback_server(respond) as address:
        download_file(f"http://{address}/a", Path("a"), len(BODY))
    assert (Path("a").read_bytes(), offsets) == (BODY, [0, 0, 2000, 2000, 4000, 4000])


def test_complete_file_is_left_unchanged():
    with run_loopback_server(lambda request: send_response(request, 416)) as address:
        download_file(f"http://{address}/a", write_file("a", BODY), len(BODY))
    assert Path("a").read_bytes() == BODY


@pytest.mark.parametrize(("status", "request_count"), [(404, 1), (503, 3)])
def test_only_transient_failures_are_retried_and_errors_omit_credentials(status, request_count):
    authorizations = []

    def respond(request):
        authorizations.append(request.headers["Authorization"])
        send_response(request, status)

    with (
        run_loopback_server(respond) as address,
        pytest.raises(YolocsError, match=f"http://{address}/a: HTTP {status}"),
    ):
        download_file(f"http://user:secret@{address}/a", Path("a"), len(BODY))
    assert authorizations == [f"Basic {base64.b64encode(b'user:secret').decode()}"] * request_count


@pytest.mark.parametrize("headers", [{}, {"Content_Length": len(BODY)}])
def test_response_over_the_size_limit_is_rejected(headers):
    with run_loopback_server(lambda request: send_response(request, 200, BODY, **headers)) as address:
        assert read_url(f"http://{address}/a", "a", len(BODY)) == BODY
        with pytest.raises(YolocsError, match="over the limit"):
            read_url(f"http://{address}/a", "a", len(BODY) - 1)
        with pytest.raises(YolocsError, match="over the limit"):
            download_file(f"http://{address}/a", Path("a"), len(BODY) - 1)


def test_a_truncated_body_is_an_error():
    with (
        run_loopback_server(lambda request: send_response(request, 200, BODY, Content_Length=6000)) as address,
        pytest.raises(YolocsError, match="closed after 5,000 of 6,000 bytes"),
    ):
        read_url(f"http://{address}/a", "a", 10_000)


def test_a_mirror_can_be_a_directory():
    download_file(write_file("mirror/a", BODY).absolute().as_uri(), write_file("a", BODY[:100]), len(BODY))
    assert Path("a").read_bytes() == BODY
