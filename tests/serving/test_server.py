"""The HTTP API, through a real server on loopback. `Detector` and `detect` are the references."""

import io
import json
import re
import signal
import socket
import subprocess
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import httpx
import numpy as np
import PIL.EpsImagePlugin
import PIL.Image
import PIL.ImageFile
import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.helpers import ROOT, build_cli_command, build_cli_environment, write_file
from support.media import SCENE
from support.serving import API_KEY, run_server, wait_until, write_renamed_checkpoint

import yolocs
from yolocs.io.images.codec import decode_image, decode_upload
from yolocs.serving import schema

NAMES = ("traffic light", 'a,"b"=\n<i>')


def encode_image(pixels=SCENE, format="PNG", **options):
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def encode_pages(format, *sides):
    first, *others = (np.full((side, side), index, np.uint8) for index, side in enumerate(sides))
    return encode_image(first, format, save_all=True, append_images=[*map(PIL.Image.fromarray, others)])


IMAGE = encode_image()


@pytest.fixture(scope="module")
def weights(trained_run, tmp_path_factory):
    return write_renamed_checkpoint(trained_run.best, tmp_path_factory.mktemp("served") / "best.pt", NAMES)


@pytest.fixture(scope="module")
def detector(weights):
    return yolocs.Detector(weights, conf=0.01)


@pytest.fixture(scope="module")
def client(weights):
    with run_server(weights, conf=0.01, max_megabytes=2, max_megapixels=1) as client:
        yield client


def read_metric(client, name, **labels):
    samples = (s for family in text_string_to_metric_families(client.get("/metrics").text) for s in family.samples)
    return sum(sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items())


@contextmanager
def start_upload(client, headers=""):
    """Send a request for `IMAGE` without its last byte, and yield the socket once the server has admitted it."""
    with socket.create_connection(("127.0.0.1", client.base_url.port), 30) as connection:
        head = f"POST /detect HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}"
        connection.sendall(f"{head}Content-Length: {len(IMAGE)}\r\n\r\n".encode() + IMAGE[:-1])
        wait_until(lambda: read_metric(client, "yolocs_requests_in_progress") == 1)
        yield connection


def test_response_is_the_jsonl_record_of_detect(client, weights):
    output_directory = yolocs.detect(weights=weights, source=write_file("é.png", IMAGE), conf=0.01, save_jsonl=True)
    expected = (output_directory / "predictions.jsonl").read_text()
    assert schema.ImageRecord.model_validate_json(expected).model_dump() == json.loads(expected)
    assert json.loads(expected)["detections"]
    assert client.post("/detect", files={"any name": ("é.png", IMAGE)}).text == expected
    for content in (IMAGE, iter([IMAGE[:9], IMAGE[9:]])):
        assert client.post("/detect", content=content).json() == json.loads(expected) | {"source": "image"}


@pytest.mark.parametrize("format", ["JPEG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "JPEG2000", "PPM"])
def test_formats_and_orientation_match_detector(client, detector, format):
    (exif := PIL.Image.Exif())[0x0112] = 6
    data = encode_image(SCENE[:100, :140], format, exif=exif)
    assert client.post("/detect", content=data).json()["detections"] == json.loads(detector(data).to_json())


@pytest.mark.parametrize(
    ("query", "settings"),
    [
        ({"conf": "0.1"}, {"conf": 0.1}),
        ({"conf": "0.001, traffic light=1,"}, {"conf": [0.001, "0=1"]}),
        ({"conf": ["0.9", f"{NAMES[1]}=0.001"]}, {"conf": [0.9, "1=0.001"]}),
        ({"classes": "traffic light, 2", "conf": ""}, {"classes": [0, 2]}),
        ({"classes": [NAMES[1], "2"]}, {"classes": [1, 2]}),
    ],
)
def test_query_applies_to_one_request(client, detector, query, settings):
    expected, default = (json.loads(detector(IMAGE, **overrides).to_json()) for overrides in (settings, {}))
    assert [] != expected != default
    assert client.post("/detect", params=query, content=IMAGE).json()["detections"] == expected
    assert client.post("/detect", content=IMAGE).json()["detections"] == default


def test_resizing_follows_the_model(client, detector, monkeypatch):
    data = encode_image(np.random.default_rng(0).integers(0, 60, SCENE.shape, np.uint8) + SCENE // 4 * 3)
    antialiased = json.loads(detector(data).to_json())
    for backend in (detector.backend, client.service.detector.backend._backend):
        monkeypatch.setattr(backend, "info", replace(backend.info, antialias=False))
    expected = json.loads(detector(data).to_json())
    assert client.post("/detect", content=data).json()["detections"] == expected != antialiased


def test_conf_is_never_a_path(client, detector):
    path = Path(write_file("run/metrics.json", json.dumps({"per_class": {NAMES[0]: {"best_confidence": 0.5}}})))
    for conf in (path, path.parent, path.absolute()):
        detector(IMAGE, conf=conf)
        response = client.post("/detect", params={"conf": str(conf)}, content=IMAGE)
        assert response.json() == {"detail": f"conf takes a number from 0 to 1, or CLASS=NUMBER, not '{conf}'"}


@pytest.mark.parametrize("settings", [{}, {"runtime": "torch"}, {"tile": 96}], ids=str)
def test_concurrent_requests_match_detector(weights, settings):
    detector = yolocs.Detector(weights, **settings)
    cases = [(encode_image(np.roll(SCENE, 9 * i, 1)[: 150 + i % 2 * 90]), (0.02, 0.1, 0.05)[i % 3]) for i in range(18)]
    with run_server(weights, **settings) as client, ThreadPoolExecutor(9) as pool:
        responses = list(pool.map(lambda case: client.post(f"/detect?conf={case[1]}", content=case[0]), cases))
    assert sum(len(response.json()["detections"]) for response in responses) > len(cases)
    for (data, conf), response in zip(cases, responses, strict=True):
        actual, expected = response.json()["detections"], detector(data, conf=conf)
        assert [item["class_id"] for item in actual] == expected.class_id.tolist()
        np.testing.assert_allclose(np.reshape([item["xyxy"] for item in actual], (-1, 4)), expected.xyxy, atol=0.02)


def test_concurrent_requests_share_a_forward_pass(weights, monkeypatch):
    with run_server(weights, runtime="torch") as client, ThreadPoolExecutor(4) as pool:
        batching, predict = client.service.detector.backend, client.service.detector.backend._backend.predict

        def predict_when_all_are_queued(images, min_objectness):
            monkeypatch.setattr(batching._backend, "predict", predict)
            wait_until(lambda: len(images) > 1 or len(batching._queue) == 3)
            return predict(images, min_objectness)

        monkeypatch.setattr(batching._backend, "predict", predict_when_all_are_queued)
        assert {r.status_code for r in pool.map(lambda _: client.post("/detect", content=IMAGE), range(4))} == {200}
        assert read_metric(client, "yolocs_batch_size_count") < read_metric(client, "yolocs_batch_size_sum") == 4


FORM_HEADERS = {"Content-Type": "multipart/form-data; boundary=b"}
BAD_REQUESTS = [
    ({}, 400, "it is empty"),
    ({"content": b"not an image"}, 400, "not an image"),
    ({"content": IMAGE[:-200]}, 400, "truncated or damaged"),
    ({"content": b"\xff\xd8", "headers": {"Content-Type": "application/x-www-form-urlencoded"}}, 400, "--data-binary"),
    ({"content": encode_pages("GIF", 8, 8)}, 400, "pages or frames"),
    ({"content": encode_pages("TIFF", 8, 8)}, 400, "pages or frames"),
    ({"content": encode_pages("TIFF", *[8] * 40)}, 400, "several pages"),
    ({"json": {"url": "a.jpg"}}, 415, "not JSON"),
    ({"content": str(ROOT / "README.md")}, 415, "a path"),
    ({"content": IMAGE, "headers": {"Content-Encoding": "gzip"}}, 415, "gzip"),
    ({"files": [("a", IMAGE), ("b", IMAGE)]}, 400, "one image file"),
    ({"files": {"file": IMAGE}, "data": {"conf": "0.5"}}, 400, "pass it as a query parameter"),
    ({"files": {"file": (None, "a.jpg")}}, 400, "-F file=@PATH"),
    ({"content": IMAGE, "headers": FORM_HEADERS}, 400, "multipart"),
    ({"content": b"--b--\r\n", "headers": FORM_HEADERS}, 400, "multipart"),
    ({"content": IMAGE, "headers": {"Content-Type": "multipart/form-data"}}, 400, "boundary"),
    ({"params": {"conf": "1.5"}}, 400, "from 0 to 1"),
    ({"params": {"conf": "nan"}}, 400, "from 0 to 1"),
    ({"params": {"conf": "0,5"}}, 400, "from 0 to 1"),
    ({"params": {"conf": "trafic light=0.5"}}, 400, "did you mean 'traffic light'"),
    ({"params": {"classes": "99"}}, 400, "classes are 0 to"),
    ({"params": {"classes": "9" * 5000}}, 400, "over 1,000 characters"),
    ({"params": {"class": "0"}}, 400, "did you mean 'classes'"),
    ({"params": {"weights": "other.pt"}}, 400, "unknown query parameter"),
    ({"headers": {"Origin": "https://site.invalid"}, "content": IMAGE}, 403, "another origin"),
    ({"content": bytes(2_000_001)}, 413, "limit of 2 MB"),
    ({"files": {"file": bytes(2_000_001)}}, 413, "limit of 2 MB"),
    ({"content": encode_image(np.zeros((1001, 1000), np.uint8))}, 413, "limit of 1 megapixels"),
    ({"content": encode_image(np.zeros((1, 70_000), np.uint8))}, 413, "on a side"),
]


@pytest.mark.parametrize(("arguments", "status", "cause"), BAD_REQUESTS, ids=[cause for *_, cause in BAD_REQUESTS])
def test_bad_request_gets_its_cause(client, arguments, status, cause):
    response = client.post("/detect", **arguments)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text
    assert client.post("/detect", content=IMAGE).status_code == 200


def test_size_limit_applies_to_a_chunked_body(client):
    assert client.post("/detect", content=iter([bytes(100_000)] * 30)).status_code == 413


def test_client_that_closes_connections_reads_an_early_error(client):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="413") as error:
        opener.open(f"{client.base_url}/detect", bytes(40_000_000))
    error.value.close()


def test_rejected_files_are_not_decoded(monkeypatch):
    large_page, postscript = encode_pages("TIFF", 8, 200, 8), encode_image(format="EPS")
    for image_class in (PIL.ImageFile.ImageFile, PIL.EpsImagePlugin.EpsImageFile):
        monkeypatch.setattr(image_class, "load", lambda *_: pytest.fail("pixels were decoded"))
    with pytest.raises(yolocs.YolocsError, match=r"limit of 0\.01 megapixels"):
        decode_upload(large_page, "a.tif", 10_000)
    with pytest.raises(yolocs.YolocsError, match="not an image in a supported format"):
        decode_upload(postscript, "a.eps", 10**6)


def test_upload_skips_a_tiff_thumbnail():
    data = encode_image(format="TIFF", save_all=True, append_images=[PIL.Image.fromarray(SCENE).resize((64, 64))])
    assert np.array_equal(decode_upload(data, "a.tif", 10**6), SCENE)
    assert np.array_equal(decode_image(data, "a.tif"), SCENE)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF"])
def test_damaged_file_is_never_a_server_error(client, format):
    rng, original = np.random.default_rng(0), np.frombuffer(encode_image(SCENE[:24, :24], format), np.uint8)
    for _ in range(25):
        data = original.copy()
        data[rng.integers(0, min(len(data), 200), 3)] = rng.integers(0, 256, 3)
        assert client.post("/detect", content=data.tobytes()).status_code in (200, 400, 413, 415)


def test_overload_and_stalled_upload(weights):
    with run_server(weights, max_requests=1, upload_timeout=1.5) as client:
        with start_upload(client) as connection:
            response = client.post("/detect", content=IMAGE)
            assert (response.status_code, response.headers["Retry-After"]) == (503, "1")
            assert client.get("/health").json() == {"status": "ok"}
            assert connection.recv(12) == b"HTTP/1.1 408"
        with start_upload(client):
            pass
        wait_until(lambda: read_metric(client, "yolocs_requests_in_progress") == 0)  # a disconnect releases its slot
        assert client.post("/detect", content=IMAGE).status_code == 200


def test_model_failure_affects_one_request(client, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(client.service.detector.backend._backend, "predict", lambda *_: 1 / 0)
        assert client.post("/detect", content=IMAGE).status_code == 500
    assert client.post("/detect", content=IMAGE).status_code == 200


def test_metadata_and_metrics(client, detector):
    model = client.get("/model").json()
    assert (model["weights"], model["names"], model["imgsz"]) == ("best.pt", list(detector.names), [128, 128])
    assert model["conf"] == [0.01] * len(detector.names)

    def read_counts():
        return np.array(
            [
                read_metric(client, "yolocs_requests_total", path="/detect", status="200"),
                read_metric(client, "yolocs_requests_total", path="other", status="404"),
                read_metric(client, "yolocs_detect_seconds_count"),
                read_metric(client, "yolocs_detections_total", class_name=NAMES[1]),
            ]
        )

    previous_counts = read_counts()
    client.post("/detect", content=IMAGE)
    client.get("/missing")
    assert (read_counts() - previous_counts).tolist() == [1, 1, 1, detector(IMAGE).class_name.count(NAMES[1])]


def test_openapi_and_pages_need_no_other_host(client):
    document = client.get("/openapi.json").json()
    assert set(document["paths"]) == {"/detect", "/health", "/model", "/metrics"}
    assert [parameter["name"] for parameter in document["paths"]["/detect"]["post"]["parameters"]] == [
        "conf",
        "classes",
    ]
    for path in ("/", "/page.js", "/page.css", "/docs"):
        assert "://" not in client.get(path, follow_redirects=True).raise_for_status().text


def test_sigterm_finishes_requests_in_progress(weights, detector):
    command = build_cli_command("serve", "--weights", weights, "--port", 0, "--conf", 0.01)
    environment = build_cli_environment() | {"YOLOCS_API_KEY": API_KEY}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            output = ""
            while not (match := re.search(r"http://127\.0\.0\.1:\d+", output)):
                output += (line := server.stdout.readline())
                assert line, output
            with (
                httpx.Client(base_url=match[0], headers={"X-API-Key": API_KEY}, trust_env=False) as client,
                start_upload(client, f"X-API-Key: {API_KEY}\r\n") as connection,
            ):
                server.send_signal(signal.SIGTERM)
                assert "Finishing" in server.stdout.readline()
                with pytest.raises(subprocess.TimeoutExpired):
                    server.wait(0.5)
                connection.sendall(IMAGE[-1:])
                record = json.loads(connection.makefile("rb").read().partition(b"\r\n\r\n")[2])
            assert record["detections"] == json.loads(detector(IMAGE).to_json())
            assert server.wait(30) == 0
            assert API_KEY not in output + server.stdout.read()
        finally:
            server.kill()
