import socket
from urllib.parse import quote

import httpx
import numpy as np
import pytest
from starlette.testclient import TestClient

from roomprint.audio.riff import float_wav
from roomprint.web import app


@pytest.fixture
def client():
    return TestClient(app.create_app(), base_url="http://127.0.0.1:8765")


def post(client, content, path="/report", name="take.wav", **headers):
    return client.post(path, content=content, headers={"X-File-Name": quote(name), **headers})


@pytest.mark.parametrize(
    "host", ["example.invalid:8765", "127.0.0.1.example.invalid", "localhost:1@example.invalid", ""]
)
def test_other_hosts_are_refused(client, host):
    assert client.get("/", headers={"Host": host}).status_code == 403
    assert client.get("/", headers={"Host": "localhost:8765"}).status_code == 200


@pytest.mark.parametrize("origin", ["https://example.invalid", "http://127.0.0.1:9999", "null"])
def test_other_origins_are_refused(client, talk, origin):
    assert post(client, talk.read_bytes(), Origin=origin).status_code == 403
    preflight = client.options("/report", headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
    assert preflight.status_code == 403
    assert post(client, talk.read_bytes(), Origin="http://127.0.0.1:8765").status_code == 200


def test_a_plain_form_cannot_post(client, talk):
    assert client.post("/report", content=talk.read_bytes()).status_code == 403


def test_only_the_page_s_own_files_are_served(client):
    assert "default-src 'none'" in client.get("/").headers["Content-Security-Policy"]
    assert client.get("/%2e%2e/app.py").status_code == 404


def test_a_large_upload_is_refused_with_or_without_its_length(client, monkeypatch):
    assert post(client, b"", **{"Content-Length": "200000001"}).status_code == 413
    monkeypatch.setattr(app, "LARGEST_UPLOAD", 1000)
    assert post(client, iter([bytes(600)] * 2)).status_code == 413


@pytest.mark.parametrize("path", ["/report", "/enhanced"])
@pytest.mark.parametrize("content", [b"", b"some text"])
def test_what_is_no_audio_gets_its_name_and_the_cause(client, path, content):
    response = post(client, content, path, name="nötes.txt")
    assert response.status_code == 422
    assert response.text.startswith("nötes.txt: ")
    assert "the input" not in response.text


def test_the_report_is_of_whatever_the_file_holds(client, talk, decaying_noise):
    clap, silence = float_wav(decaying_noise(), 16_000), float_wav(np.zeros(48_000), 16_000)
    assert "Decay curves" in post(client, clap).json()["body"]
    assert (
        "Estimated impulse response"
        in post(client, talk.read_bytes(), "/report?kind=impulses").json()["body"]
    )
    assert "No speech" in post(client, silence).json()["body"]
    assert "No decay" in post(client, silence, "/report?kind=impulses").json()["body"]


def test_a_long_recording_is_sent_to_the_command_line_for_enhancement(client):
    response = post(client, float_wav(np.zeros(310 * 8000), 8000), "/enhanced")
    assert response.status_code == 422
    assert "roomprint enhance" in response.text


def test_no_upload_is_kept(address, server_folder, talk):
    with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
        assert post(client, talk.read_bytes()).status_code == 200
    assert [path for path in server_folder.rglob("*") if path.is_file()] == []


def test_a_port_in_use_is_a_clear_error(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--port", taken.getsockname()[1])
    assert result.exit_code == 1
    assert "cannot be used" in result.stderr
