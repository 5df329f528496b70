"""The demo's made-up forum, with a nickname and a few awkward posts added."""

import json
import shutil
import threading
import time

import pytest
from typer.testing import CliRunner

import byname
from byname.cli import app
from byname.demo import CATALOG, FORUM

SCRIPT = "</script><script>window.ran = 1</script><img src=x onerror='window.ran = 1'> Velmora Solenne GT"
EMOJI = "😀😀 Brennix Fjordline 2 rocks"
EXTRA = [
    {"id": "script", "title": "<script>window.ran = 1</script>", "text": SCRIPT},
    {"id": "emoji", "text": EMOJI},
    {"id": "nickname", "text": "the bluebird climbs well"},
]


@pytest.fixture(scope="session")
def posts():
    return [*map(json.loads, FORUM.read_text(encoding="utf-8").splitlines()), *EXTRA]


@pytest.fixture(scope="session")
def posts_file(posts, tmp_path_factory):
    path = tmp_path_factory.mktemp("posts") / "posts.jsonl"
    path.write_text("".join(json.dumps(post) + "\n" for post in posts))
    return path


@pytest.fixture(scope="session")
def model(posts):
    return byname.learn(posts, CATALOG)


@pytest.fixture(scope="session")
def gren(posts):
    return byname.learn(posts, CATALOG, method="gren")


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "model")
    yield tmp_path / "model"
    shutil.rmtree(tmp_path / "model")


@pytest.fixture(scope="session")
def labelled():
    def message(text, name, kind):
        start = text.index(name)
        return {"text": text, "mentions": [{"start": start, "end": start + len(name), "type": kind}]}

    return [
        message("I met Oriel Vance today", "Oriel Vance", "PER"),
        message("we flew to Tarsk today", "Tarsk", "LOC"),
        message("so Oriel Vance said no", "Oriel Vance", "PER"),
        message("rain in Tarsk again", "Tarsk", "LOC"),
    ]


@pytest.fixture
def run():
    """Run a command in this process, and return what it printed."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return run


@pytest.fixture
def served(folder, posts_file, tmp_path):
    """The address of a real server on a free loopback port."""
    uvicorn = pytest.importorskip("uvicorn")
    pytest.importorskip("fastapi")
    from byname.formats.posts import read_files
    from byname.server.app import configured, create_app, listen
    from byname.server.guard import Access
    from byname.server.workbench import Workbench

    bench = Workbench(folder, read_files([posts_file]), tmp_path / "key.jsonl")
    server = uvicorn.Server(configured(create_app(bench, Access())))
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()
