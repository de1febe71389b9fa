"""The real service in a process of its own, on loopback, with toy encoders."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import quote

import httpx2
import numpy as np
import openai
import pytest

from extract.job import extract
from extract.runtimes.runner import cosines
from scripts.local_service import data_uri, running_service
from scripts.town import write_town
from shared.store.prompts import PROMPTS
from shared.store.reader import open_store, read_vectors
from shared.store.upload_queue import UploadQueue
from tests.test_docs import examples

ROOT = Path(__file__).parents[3]
TOKEN = "a-test-token"
HEADERS = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture(scope="module")
def encoders(toys):
    return [f"{name}={toys[name]}" for name in ("resnet50", "clip", "minilm")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def town(folder):
    return write_town(folder, 4)


@pytest.fixture(scope="module")
def photos(folder, town):
    return [data_uri((folder / "images" / f"{id_}_front.jpg").read_bytes()) for id_ in town.id]


@pytest.fixture(scope="module")
def http(folder, encoders):
    options = ["--encoders", ",".join(encoders), "--max-body-mib", 1]
    environment = {"HOMEWORTH_TOKEN": TOKEN, "HOMEWORTH_CACHE": str(folder.parent / "cache")}
    with (
        running_service(folder / "embeddings.h5", *options, **environment) as service,
        httpx2.Client(base_url=service.url, headers=HEADERS, timeout=60, trust_env=False) as client,
    ):
        yield client


def wait_until(condition):
    for _ in range(1_200):
        if condition():
            return
        time.sleep(0.05)
    raise TimeoutError


def test_the_openai_client_gets_the_batch_commands_vectors(http, folder, town, photos, encoders):
    extract(folder / "images", encoders=encoders)
    client = openai.OpenAI(base_url=str(http.base_url.join("/v1")), api_key=TOKEN, http_client=http)
    titles = town.title.tolist()
    for model, inputs, kinds in [
        ("minilm", titles, ["texts"]),
        ("resnet50", photos, ["photos"]),
        ("clip", titles + photos, ["texts", "photos"]),
    ]:
        stored = np.concatenate([read_vectors("embeddings.h5", model, kind) for kind in kinds])
        for options in ({}, {"encoding_format": "float"}):
            answer = client.embeddings.create(model=model, input=inputs, **options)
            served = np.array([each.embedding for each in answer.data])
            assert np.allclose(served * np.linalg.norm(stored.astype(float), axis=1)[:, None], stored, atol=0.02)
    one = client.embeddings.create(model="minilm", input="House, asking $450,000")
    other = client.embeddings.create(model="minilm", input=["House, asking $990,000"])
    assert one.data[0].embedding == other.data[0].embedding
    assert one.usage.total_tokens > 3
    assert {model.id for model in client.models.list()} == {"resnet50", "clip", "minilm"}
    with pytest.raises(openai.NotFoundError, match='Closest: "minilm"'):
        client.embeddings.create(model="mini-lm", input="House")


def test_one_bad_photo_fails_only_its_own_request(http, photos):
    inputs = [photos[0], photos[1][:2_001], photos[2], data_uri(b"oops")] * 4
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda uri: http.post("/v1/embeddings", json={"model": "clip", "input": uri}), inputs))
    assert [answer.status_code for answer in answers] == [200, 400] * 8
    assert answers[3].json()["error"]["message"] == "input.0: not a photo in a known format."


def test_no_url_is_fetched_and_no_path_opened(http, folder):
    with socket.create_server(("127.0.0.1", 0)) as trap:
        for place in (f"http://127.0.0.1:{trap.getsockname()[1]}/1", str(folder / "images" / "1_front.jpg")):
            answers = [
                http.post("/v1/embeddings", json={"model": name, "input": place}) for name in ("clip", "resnet50")
            ]
            answers.append(http.put("/listings/1", json={"photos": [place]}))
            assert [answer.status_code for answer in answers] == [400, 400, 422]
            assert all("never fetches" in answer.text for answer in answers)
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/v1/embeddings", b'{"model": "minilm", "input": "data:image/png;base64,AAAA"}', 400, "only text"),
        ("/v1/embeddings", b'{"model": "minilm", "input": "House", "dimensions": 7}', 400, "32 dimensions"),
        ("/v1/embeddings", b'{"model": "clip", "input": "/9j/' + b"4AAQ" * 20 + b'=="}', 400, "data:image/jpeg"),
        ("/v1/embeddings", b'{"model": "minilm", "input": [[1, 2]]}', 422, "input.0"),
        ("/v1/embeddings", b'{"model": "minilm", "input": "\\ud83c"}', 422, "input.0"),
        ("/v1/embeddings", b'{"model": "\\ud83c", "input": "House"}', 404, "no model"),
        ("/v1/embeddings", b'{"model": ', 422, "JSON"),
        ("/listings/1", b'{"title": "House"}', 422, "title"),
        ("/listings/1", b'{"texts": {"a\\u0000": "House"}}', 422, "texts"),
        ("/listings/a%00", b"{}", 422, "id: a name cannot be empty"),
        ("/listings/1", b'{"photos": ["data:image/png,plain"]}', 400, "photos.0: not a data URI in base64"),
        pytest.param("/listings/1", bytes(2 << 20), 413, "1 MiB", id="large"),
    ],
)
def test_a_refusal_names_its_cause(http, path, body, status, message):
    method = "PUT" if "listings" in path else "POST"
    answer = http.request(method, path, content=body, headers={"Content-Type": "application/json"})
    assert (answer.status_code, message in answer.json()["error"]["message"]) == (status, True), answer.text


def test_uploads_reach_the_store_are_spared_by_prune_and_can_be_removed(http, folder, photos, encoders):
    store, odd = folder / "embeddings.h5", "../007 Château"
    for id_ in (odd, "gone"):
        answer = http.put(
            f"/listings/{quote(id_, safe='')}", json={"photos": photos[:2], "texts": {"title": "House", "notes": "N/A"}}
        )
        assert answer.json() == {"id": id_, "photos": 2, "texts": 1}
    assert http.put("/listings/bad", json={"photos": [photos[0], data_uri(b"")]}).status_code == 400
    assert [http.delete(f"/listings/{id_}").status_code for id_ in ("gone", "gone", "bad")] == [204, 404, 404]
    wait_until(lambda: http.get("/info").json()["unpublished_changes"] == 0)
    with open_store(store) as opened:
        assert (opened.rows["listings"].id.tolist(), opened.embedded("prompts", "clip").sum()) == ([odd], len(PROMPTS))

    summary = extract(folder, store=store, encoders=encoders, prune=True)  # the store's own folder
    assert (summary.photos.done, summary.departed, summary.uploads_without_listing) == (2, 0, [odd])
    stored = read_vectors(store, "resnet50")
    assert cosines(stored.loc[odd].to_numpy(), stored.loc[["1", "2"]].to_numpy()).min() > 0.9999
    assert read_vectors(store, "minilm", "texts").loc[odd].index.tolist() == ["title"]
    assert http.delete("/listings/3").status_code == 204


def test_the_manuals_examples(http, folder, town, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setattr(httpx2, "put", http.put)  # which send the token
    monkeypatch.setattr(httpx2, "delete", http.delete)
    code, made = "\n".join(examples("python", [ROOT / "docs" / "service.md"])), {}
    exec(code.replace("http://127.0.0.1:8000", str(http.base_url)).replace('"none"', repr(TOKEN)), made)
    assert (len(made["title"]), len(made["pair"])) == (32, 2)


def test_what_it_tells_about_itself(http):
    http.post("/v1/embeddings", json={"model": "minilm", "input": "House"})
    assert 'homeworth_requests_total{route="/v1/embeddings",status="200"}' in http.get("/metrics").text
    assert len(http.get("/info").json()["encoders"]) == 4
    no_token = {"Authorization": ""}
    files = re.findall(r'(?:src|href)="([^"]+)"', http.get("/docs", headers=no_token).text)
    assert [file[0] for file in files] == ["/"] * 3
    assert [http.get(path, headers=no_token).status_code for path in ("/health", *files, "/info")] == [200] * 4 + [401]


def test_schemathesis_finds_no_fault(http):
    command = [sys.executable, "-m", "schemathesis.cli", "--config-file", ROOT / "schemathesis.toml", "run"]
    command += [str(http.base_url.join("/openapi.json")), "--header", f"Authorization: Bearer {TOKEN}"]
    command += ["--phases", "examples,coverage,fuzzing", "--max-examples", "10", "--generation-deterministic"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"NO_PROXY": "*"})
    assert done.returncode == 0, done.stdout[-4_000:] + done.stderr


def test_what_was_acknowledged_survives_a_kill_and_sigterm_drains(http, photos, encoders):
    store, options = Path("embeddings.h5"), ["--encoders", encoders[0]]
    Path("embeddings.h5.lock").mkdir()  # so that publishing fails, and the queue alone holds the upload
    with running_service(store, *options) as service, httpx2.Client(base_url=service.url, trust_env=False) as client:
        assert client.put("/listings/1", json={"photos": photos[:1]}, timeout=60).status_code == 200
        wait_until(lambda: client.get("/health").status_code == 503)
    assert (service.process.returncode, store.exists(), len(UploadQueue(store))) == (-signal.SIGKILL, False, 1)

    Path("embeddings.h5.lock").rmdir()
    with running_service(store, *options) as service, httpx2.Client(base_url=service.url, trust_env=False) as client:
        wait_until(store.exists)

        def body():
            yield b'{"photos": '
            wait_until(lambda: "homeworth_requests_in_hand 1" in client.get("/metrics").text)
            service.process.terminate()
            time.sleep(0.3)
            yield f'["{photos[1]}"]}}'.encode()

        answer = client.put("/listings/2", content=body(), headers={"Content-Type": "application/json"}, timeout=60)
        assert (answer.status_code, service.process.wait(60)) == (200, 0)
    assert read_vectors(store, "resnet50").dropna().index.get_level_values(0).tolist() == ["1", "2"]
