import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import byname
from byname.evaluation.spotcheck import estimate

pytest.importorskip("fastapi")
httpx = pytest.importorskip("httpx")

from fastapi.testclient import TestClient  # noqa: E402

from byname.server.app import create_app  # noqa: E402
from byname.server.guard import MAX_BODY, Access  # noqa: E402
from byname.server.workbench import Workbench  # noqa: E402

CLIENTS = 32
TOKEN = "a-made-up-token-for-tests"


@pytest.fixture
def client(served):
    with httpx.Client(base_url=served, trust_env=False, timeout=120) as client:
        yield client


def products(client, text):
    return [mention["product"] for mention in client.post("/api/tag", json={"text": text}).json()["mentions"]]


def test_a_batch_comes_back_as_tag_writes_it(client, run, folder, posts, posts_file):
    written = run("tag", posts_file, "-m", folder, "--zones", "--alternatives", 2).splitlines()
    reply = client.post("/api/tag/batch", json={"posts": posts, "zones": True, "alternatives": 2})
    assert reply.json()["posts"] == list(map(json.loads, written))


def test_empty_posts_and_half_an_emoji_are_tagged(client):
    body = r'{"posts": ["\ud83d Okkaro Pikkolo", null, {"id": 7, "text": null}]}'
    reply = client.post("/api/tag/batch", content=body, headers={"content-type": "application/json"})
    assert [[m["start"] for m in post["mentions"]] for post in reply.json()["posts"]] == [[2], [], []]
    assert client.post("/api/tag/batch", json={"posts": []}).json() == {"posts": []}


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("tag", {}, 422),
        ("tag", {"text": "a", "threshold": 2}, 422),
        ("tag", {"text": "a", "time": "no date"}, 400),
        ("tag/batch", {"posts": [{"text": "a", "time": "no date"}]}, 400),
        ("corrections", {"name": "a", "decision": "reassign", "product": "Nonesuch"}, 400),
        ("spot-check", {"post": -1, "mentions": []}, 400),
        ("spot-check", {"post": 0, "mentions": [{"start": 0, "end": 9999}]}, 400),
    ],
)
def test_bad_requests_get_one_line(client, path, body, status):
    reply = client.post(f"/api/{path}", json=body)
    assert (reply.status_code, type(reply.json()["detail"])) == (status, str)


def test_concurrent_clients_get_their_own_answers_and_all_corrections_are_kept(served, model, posts, folder):
    def work(number):
        with httpx.Client(base_url=served, trust_env=False, timeout=120, verify=False) as client:
            decision = {"name": f"nick{number}", "decision": "accept", "product": "Okkaro Pikkolo"}
            client.post("/api/corrections", json=decision).raise_for_status()
            assert products(client, f"my nick{number}") == ["Okkaro Pikkolo"]
            for post in posts[number::CLIENTS]:
                assert products(client, post["text"]) == [one.product for one in model.tag(post["text"])]

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(work, range(CLIENTS)))
    assert len(byname.load(folder).corrections) == CLIENTS


def test_changes_to_the_folder_are_taken_up_at_once(client, run, folder):
    run("correct", "-m", folder, "accept", "bluebird", "Okkaro Pikkolo")
    assert products(client, "bluebird") == ["Okkaro Pikkolo"]
    byname.update(folder, catalog=[{"brand": "Okkaro", "model": "Zephra X8"}])
    assert products(client, "Okkaro Zephra X8") == ["Okkaro Zephra X8"]

    (folder / "corrections.csv").write_text("name,decision\ncs3,perhaps\n")
    assert products(client, "bluebird") == ["Okkaro Pikkolo"]
    assert "corrections.csv:2" in client.get("/api/model").json()["problem"]
    (folder / "corrections.csv").unlink()
    assert products(client, "bluebird") == []


def test_the_queue_puts_most_mentions_first_and_drops_what_is_decided(client):
    queue = client.get("/api/review").json()["names"]
    assert [one["mentions"] for one in queue] == sorted((one["mentions"] for one in queue), reverse=True)
    unlisted = next(one for one in queue if one["name"] == "Ridge Runner 4")
    evidence = client.get("/api/review/examples", params={"name": unlisted["name"]}).json()
    assert evidence["linked"] == unlisted["mentions"]
    client.post("/api/corrections", json={"name": unlisted["name"], "decision": "accept"})
    assert client.get("/api/review").json()["names"] == [one for one in queue if one is not unlisted]


def test_evaluate_reads_the_spot_checks_key_and_agrees(client, run, folder, posts_file):
    state = client.get("/api/spot-check").json()
    for turn in range(25):
        post = state["next"]
        mentions = post["mentions"][1:] if turn % 3 == 0 else post["mentions"]
        if not mentions and turn % 2:
            mentions = [{"start": 0, "end": 1, "product": "Okkaro Pikkolo"}]
        state = client.post("/api/spot-check", json={"post": post["post"], "mentions": mentions}).json()
    link = json.loads(run("evaluate", state["key"], "-m", folder, "--posts", posts_file).splitlines()[-1])[
        "link"
    ]
    assert state["checked"] == 25
    for ours, theirs in (state["precision"], link["p"]), (state["recall"], link["r"]):
        assert ours["low"] < round(ours["value"], 4) == theirs < ours["high"] < 1
    run("evaluate", state["key"], "-m", folder)


def test_the_interval_is_wilsons_for_single_mentions_and_holds_for_clustered_errors():
    assert estimate([1] * 8 + [0] * 2, [1] * 10)[3:] == pytest.approx((0.490, 0.943), abs=0.001)
    random, held = np.random.default_rng(0), 0
    for _ in range(400):
        totals = random.integers(0, 6, 60)
        interval = estimate((totals * (random.random(60) < 0.85)).tolist(), totals.tolist())
        held += interval.low <= 0.85 <= interval.high
    assert held / 400 > 0.92


def test_other_sites_and_oversized_bodies_are_refused(client, served):
    assert client.get("/api/model", headers={"origin": served}).status_code == 200
    for header in {"host": "other.example"}, {"origin": "http://other.example"}, {"origin": "null"}:
        assert client.get("/api/model", headers=header).status_code == 403
    assert client.post("/api/tag", content=b" " * (MAX_BODY + 1)).status_code == 413
    assert client.post("/api/tag", content=(b" " * (MAX_BODY // 4) for _ in range(5))).status_code == 413


def test_any_other_address_needs_a_token(folder, tmp_path):
    for host, names in ("0.0.0.0", []), ("", []), ("127.0.0.1", ["forum.example"]):
        with pytest.raises(byname.BynameError, match="needs a token"):
            Access.of(host, None, names)
    app = create_app(
        Workbench(folder, None, tmp_path / "key"), Access.of("0.0.0.0", TOKEN, ["forum.example"])
    )
    client, bearer = TestClient(app, base_url="http://forum.example"), {"authorization": f"Bearer {TOKEN}"}
    assert client.get("/api/model").status_code == 401
    assert client.get("/api/model", headers={"authorization": "Bearer wrong"}).status_code == 401
    assert client.get("/api/model", headers=bearer).status_code == 200
    assert client.get("/api/model", headers=bearer | {"host": "other.example"}).status_code == 403


def test_an_entity_model_is_served(labelled, tmp_path):
    byname.train(labelled, method="filters").save(tmp_path / "m")
    app = create_app(Workbench(tmp_path / "m", None, tmp_path / "key"), Access())
    client = TestClient(app, base_url="http://localhost")
    assert client.post("/api/tag", json={"text": "in Tarsk"}).json()["mentions"][0]["type"] == "LOC"
    assert client.get("/api/review").status_code == 400
    assert "/api/tag/batch" in client.get("/openapi.json").json()["paths"]
