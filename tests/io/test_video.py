"""Video files with timestamp resets or damage, and video from loopback servers."""

import contextlib
import http.client
import http.server
import itertools
import re
import shutil
import socketserver
import ssl
import subprocess
import threading
import time
import urllib.request
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import numpy as np
import pytest
from support.helpers import run_loopback_server

from yolocs.io.frame_reader import read_frames
from yolocs.io.sources import Frame, Input, find_inputs
from yolocs.io.video import VideoWriter

FRAME_RATE = 10
TS_PACKET_SIZE = 188
TEXTURE = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
CODECS = {"mp4": "libx264", "mkv": "libx264", "ts": "libx264", "flv": "libx264", "avi": "mjpeg", "webm": "libvpx"}
CODECS |= {"wmv": "wmv2", "mpg": "mpeg2video"}


def encode_frames(container, timestamps, codec, **options):
    """Yield the packets of a scrolling texture, with a keyframe in every 10 frames. `timestamps` are in frames."""
    stream = container.add_stream(codec, FRAME_RATE, {"g": "10", "threads": "1", **options}, width=64, height=48)
    stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
    for index, timestamp in enumerate(timestamps):
        frame = av.VideoFrame.from_ndarray(np.roll(TEXTURE, index, 1), "rgb24")
        frame.pts, frame.time_base = timestamp, Fraction(1, FRAME_RATE)
        yield from stream.encode(frame)
    yield from stream.encode()


def write_video(path, timestamps=range(100), codec=None, **options):
    with av.open(path, "w") as container:
        for packet in encode_frames(container, timestamps, codec or CODECS[path.rpartition(".")[2]], **options):
            container.mux(packet)
    return bytearray(Path(path).read_bytes())


def get_packet_offsets(path):
    with av.open(path) as container:
        return [packet.pos for packet in container.demux() if packet.size]


def read_video(source, limit=None, reconnect_seconds=0):
    errors = []
    with contextlib.closing(read_frames(find_inputs(source), 1, reconnect_seconds, errors.append)) as frames:
        return list(itertools.islice(frames, limit)), [str(error) for error in errors]


def get_times(frames):
    return [float(frame.seconds) for frame in frames]


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("timestamps", [range(30), [*range(15), *range(40, 70, 3), *range(150, 160)]])
def test_intact_videos_keep_their_times_and_report_nothing(suffix, timestamps):
    write_video(path := f"a.{suffix}", timestamps)
    frames, errors = read_video(path)
    assert errors == []
    assert len(frames) == len(timestamps)
    if suffix != "mpg":  # it stores one timestamp for each 2 KB
        assert get_times(frames) == pytest.approx(np.divide(timestamps, FRAME_RATE), abs=0.001)


def test_b_frames_in_an_avi_have_increasing_times():
    write_video("a.avi", range(30), "libx264")
    assert get_times(read_video("a.avi")[0]) == pytest.approx(np.arange(30) / FRAME_RATE)


@pytest.mark.parametrize("start_seconds", [(0, 0), (100, 5), (5, 100), (1, 0, 500)])
def test_concatenated_segments_keep_their_total_duration(start_seconds):
    segments = [write_video("part.ts", range(10 * start, 10 * start + 20)) for start in start_seconds]
    Path("a.ts").write_bytes(b"".join(segments))
    frames, errors = read_video("a.ts")
    assert errors == []
    assert get_times(frames) == pytest.approx(np.arange(20 * len(segments)) / FRAME_RATE)


def test_a_timestamp_overflow_is_not_a_reset():
    start = 2**33 * FRAME_RATE // 90_000 - 15
    write_video("a.ts", range(start, start + 30))
    assert get_times(read_video("a.ts")[0]) == pytest.approx(np.arange(30) / FRAME_RATE)


def test_a_gap_of_days_can_be_written():
    with contextlib.closing(VideoWriter(Path("a.mp4"), Frame(Input("video", "", ""), TEXTURE))) as writer:
        for seconds in (0, 1, 500_000, 500_001):
            writer.write(TEXTURE, Fraction(seconds))
    assert np.diff(get_times(read_video("a.mp4")[0]))[::2] == pytest.approx([1, 1])


def test_one_invalid_packet_loses_one_frame():
    content = write_video("a.mp4", bf="0")
    offset = get_packet_offsets("a.mp4")[25]
    content[offset : offset + 4] = b"\xff" * 4
    Path("a.mp4").write_bytes(content)
    frames, (error,) = read_video("a.mp4")
    assert get_times(frames) == pytest.approx(np.delete(np.arange(100), 25) / FRAME_RATE)
    assert re.search(r"damaged or missing after frame 2\d ", error)


@pytest.mark.parametrize(
    ("suffix", "damage"), [*((suffix, "zeroed") for suffix in CODECS), ("ts", "deleted"), ("mkv", "deleted")]
)
def test_the_frames_after_damage_are_read_and_the_damage_is_reported(suffix, damage):
    path = f"a.{suffix}"
    content = write_video(path, g="1") if suffix == "wmv" else write_video(path)  # several ASF blocks must be lost
    last_image = read_video(path)[0][-1].image
    start, size = (len(content) // divisor // TS_PACKET_SIZE * TS_PACKET_SIZE for divisor in (3, 6))
    content[start : start + size] = bytes(size if damage == "zeroed" else 0)
    Path(path).write_bytes(content)
    frames, errors = read_video(path)
    assert 50 <= len(frames) < 100
    assert np.array_equal(frames[-1].image, last_image)
    assert get_times(frames) == sorted(get_times(frames))
    assert ["after frame" in error for error in errors] == [True]


def test_a_ts_file_is_read_past_a_long_run_of_zeros():
    content, offsets = write_video("a.ts", bf="0"), get_packet_offsets("a.ts")
    content[offsets[40] : offsets[60]] = bytes(2000 * TS_PACKET_SIZE)
    Path("a.ts").write_bytes(content)
    frames, errors = read_video("a.ts")
    assert (len(frames), get_times(frames)[-1], len(errors)) == (80, 9.9, 1)


def test_a_ts_file_that_ends_inside_a_packet_is_reported():
    content = write_video("a.ts")
    Path("a.ts").write_bytes(content[: get_packet_offsets("a.ts")[50] + 37])
    assert read_video("a.ts")[1] == ["a.ts: the file is truncated or damaged: it ends after frame 50"]


def test_a_recording_that_starts_between_keyframes_is_not_damaged():
    content = write_video("a.ts", bf="0")
    Path("a.ts").write_bytes(content[get_packet_offsets("a.ts")[3] :])
    frames, errors = read_video("a.ts")
    assert (len(frames), errors) == (90, [])


def send_slowly(request, chunks):
    request.send_response(200)
    request.end_headers()
    for chunk in chunks:
        request.wfile.write(chunk)
        time.sleep(0.002)


@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
@pytest.mark.parametrize("first_connection_has_keyframe", [True, False])
def test_a_live_stream_joined_between_keyframes_starts_at_the_next(codec, first_connection_has_keyframe):
    no_scene_cuts = {"libx264": "0", "mpeg4": "1000000000"}[codec]
    content = write_video("a.ts", range(130), codec, bf="0", g="100", sc_threshold=no_scene_cuts)
    expected_images = [frame.image.tobytes() for frame in read_video("a.ts")[0][100:]]
    chunks = [content[start:end] for start, end in itertools.pairwise(get_packet_offsets("a.ts"))][1:]
    responses = itertools.chain([] if first_connection_has_keyframe else [chunks[:90]], itertools.repeat(chunks))
    with run_loopback_server(lambda request: send_slowly(request, next(responses))) as address:
        frames, errors = read_video(f"http://{address}/live.ts", limit=1, reconnect_seconds=30)
    assert errors == []
    assert frames[0].image.tobytes() in expected_images


@contextlib.contextmanager
def run_server(server):
    """Yield the port of a `socketserver` server."""
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


class UdpOnlyCamera(socketserver.StreamRequestHandler):
    """An RTSP server that rejects TCP transport."""

    DESCRIPTION = "v=0\r\ns=test\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"

    def handle(self):
        while method := self.rfile.readline().partition(b" ")[0]:
            request_headers = http.client.parse_headers(self.rfile)
            status, headers, body = "200 OK", {"CSeq": request_headers["CSeq"], "Session": "1"}, ""
            if method == b"DESCRIBE":
                body = self.DESCRIPTION
            elif method == b"SETUP":
                self.server.transports.append(transport := request_headers["Transport"])
                headers["Transport"] = transport
                status = "461 Unsupported Transport" if "TCP" in transport else status
            lines = "".join(f"{name}: {value}\r\n" for name, value in (headers | {"Content-Length": len(body)}).items())
            self.wfile.write(f"RTSP/1.0 {status}\r\n{lines}\r\n{body}".encode())
            if method == b"PLAY":
                port = re.search(r"client_port=(\d+)", self.server.transports[-1])[1]
                with av.open(f"rtp://127.0.0.1:{port}?localaddr=127.0.0.1", "w", "rtp") as container:
                    for packet in encode_frames(container, range(60), "libx264", bf="0"):
                        container.mux(packet)
                        time.sleep(0.002)


def test_rtsp_tries_tcp_and_then_udp():
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), UdpOnlyCamera)
    server.transports, server.daemon_threads = [], True
    with run_server(server) as port:
        frames, errors = read_video(f"rtsp://127.0.0.1:{port}/live", limit=1)
    assert (errors, frames[0].image.shape) == ([], TEXTURE.shape)
    assert ["TCP" in transport for transport in server.transports] == [True, False]


def test_a_protocol_that_pyav_lacks_is_named(monkeypatch):
    def raise_protocol_error(*args, **kwargs):
        raise av.ProtocolNotFoundError(1, "Protocol not found")

    monkeypatch.setattr(av, "open", raise_protocol_error)
    assert "PyAV has no srt:// support" in read_video("srt://127.0.0.1:9000")[1][0]


@pytest.fixture
def https_url(tmp_path):
    """Serves the working directory with a self-signed certificate, `trusted/server.pem`."""
    if not shutil.which("openssl"):
        pytest.skip("the openssl command creates the certificate")
    Path("trusted").mkdir()
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key.pem"
    command += " -addext subjectAltName=IP:127.0.0.1 -out trusted/server.pem"
    for arguments in (command, "openssl rehash trusted"):
        subprocess.run(arguments.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("trusted/server.pem", "key.pem")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    with run_server(server) as port:
        yield f"https://127.0.0.1:{port}"


@pytest.mark.parametrize(("variable", "path"), [("SSL_CERT_FILE", "trusted/server.pem"), ("SSL_CERT_DIR", "trusted")])
def test_https_uses_pythons_trust_store(https_url, monkeypatch, variable, path):
    write_video("a.mkv", range(20))
    frames, (error,) = read_video(f"{https_url}/a.mkv")
    assert (frames, "SSL_CERT_FILE" in error) == ([], True)
    monkeypatch.setenv(variable, path)
    frames, errors = read_video(f"{https_url}/a.mkv")
    assert (len(frames), errors) == (20, [])


def test_hls_segments_use_pythons_trust_store(https_url, monkeypatch):
    write_video("a.m3u8", range(40), "libx264")
    # `urlopen` loads the trust store once per process, so discard any opener that an earlier test has created.
    monkeypatch.setattr(urllib.request, "_opener", None)
    monkeypatch.setenv("SSL_CERT_FILE", "trusted/server.pem")
    frames, errors = read_video(f"{https_url}/a.m3u8", limit=1)
    assert (len(frames), errors) == (1, [])
