"""The listening address, the API key, and the Host and Origin checks."""

import socket

import pytest
from support.serving import API_KEY, run_server

import yolocs
from yolocs.serving.access import bind_socket, find_access_error, read_api_key


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "[::]", "0", "192.0.2.1"])
def test_public_address_needs_a_key(host, monkeypatch):
    monkeypatch.delenv("YOLOCS_API_KEY", raising=False)
    monkeypatch.setattr(socket.socket, "bind", lambda *_: pytest.fail("the address was bound"))
    with pytest.raises(yolocs.YolocsError, match="reachable from other machines, so set YOLOCS_API_KEY"):
        yolocs.serve(weights="missing.pt", host=host)


def test_key_permits_a_public_address(monkeypatch):
    addresses = []
    monkeypatch.setattr(socket.socket, "bind", lambda _, address: addresses.append(address))
    bind_socket("0.0.0.0", 8000, has_api_key=True).close()
    assert addresses == [("0.0.0.0", 8000)]


def test_port_in_use_is_reported_before_the_model_loads():
    with socket.create_server(("127.0.0.1", 0)) as other, pytest.raises(yolocs.YolocsError, match="cannot listen on"):
        yolocs.serve(weights="missing.pt", host="localhost", port=other.getsockname()[1])


def test_key_is_trimmed_and_never_quoted(monkeypatch):
    monkeypatch.setenv("YOLOCS_API_KEY", f" {API_KEY}\r\n")
    assert read_api_key() == API_KEY
    monkeypatch.setenv("YOLOCS_API_KEY", "hunter2")
    with pytest.raises(yolocs.YolocsError, match="at least 16") as error:
        read_api_key()
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    ("host", "origin", "is_allowed"),
    [
        ("localhost:8000", None, True),
        ("LOCALHOST.", None, True),
        ("127.0.0.1:9", "http://127.0.0.1:9", True),
        ("[::1]:8000", "http://[::1]:8000", True),
        ("site.invalid:8000", "http://site.invalid:8000", False),
        ("localhost.site.invalid", None, False),
        ("127.0.0.1.site.invalid", None, False),
        ("localhost:1@site.invalid", None, False),
        ("", None, False),
        ("localhost:8000", "https://site.invalid", False),
        ("localhost:8000", "http://localhost:3000", False),
        ("localhost:8000", "null", False),
    ],
)
def test_host_and_origin_are_checked_without_a_key(host, origin, is_allowed):
    headers = {"host": host} | ({"origin": origin} if origin else {})
    assert (find_access_error("/detect", headers, "") is None) == is_allowed
    assert find_access_error("/detect", headers | {"x-api-key": API_KEY}, API_KEY) is None


def test_key_protects_every_route_that_depends_on_the_model(trained_run):
    with run_server(trained_run.best, API_KEY, runtime="torch") as client:
        wrong_keys = [{}, {"Authorization": f"Bearer {API_KEY}x"}, {"Authorization": API_KEY}, {"X-API-Key": b"\xff"}]
        for method, path in [("POST", "/detect"), ("GET", "/model"), ("GET", "/metrics"), ("GET", "/model/")]:
            assert {client.request(method, path, headers=headers).status_code for headers in wrong_keys} == {401}
        for headers in ({"Authorization": f"bearer {API_KEY}"}, {"X-API-Key": API_KEY}):
            assert client.get("/model", headers=headers).status_code == 200
        assert {client.get(path).status_code for path in ("/", "/page.js", "/health")} == {200}
        assert client.get("/openapi.json").json()["paths"]["/detect"]["post"]["security"] == [{"api_key": []}]
