import json
import shlex

import pytest
from typer.testing import CliRunner

import byname
from byname import demo
from byname.cli import app


def run(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), env={"COLUMNS": "200"}, **options)


@pytest.fixture
def shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return run("demo", catch_exceptions=False).stdout


def test_each_heading_is_true_of_its_posts(shown):
    expected = [
        "made up",
        "cs4 [Velmora Corvane S4] obviously",
        "RR3 Pro [Tarnwick Ridge Runner 3 Pro]",
        "Corvaine S3 [Velmora Corvane S3]",
        "the X5 [Okkaro Zephra X5] cope",
        "the X5 [Drumlow Packmule X5] fit",
        "The Breeze [Tarnwick Breeze] rides",
        "a stiff breeze the whole",
        "for the Packmule X5 stand as of",
        "In the stable: Corvane S3, half",
        "Ridge Runner 4 [not in the catalog]",
        "rr2 (",
    ]
    assert [excerpt for excerpt in expected if excerpt not in shown] == []


def test_the_catalog_does_not_give_the_names_away():
    catalog = demo.CATALOG.read_text(encoding="utf-8").lower()
    assert not any(name in catalog for name in ("cs3", "rr3", "corvaine", "runner 4"))


def test_the_suggested_command_works(shown):
    _, post, _, _, *arguments = shlex.split(shown.splitlines()[-1])
    mentions = json.loads(run(*arguments, input=post).stdout)["mentions"]
    assert [one["product"] for one in mentions] == ["Velmora Corvane S3", "Okkaro Zephra X7"]


def test_a_second_run_leaves_the_users_files_alone(shown, tmp_path):
    (tmp_path / "byname-demo/notes.txt").write_text("mine")
    assert run("demo").stdout == shown
    assert (tmp_path / "byname-demo/notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["catalog.csv", "model/manifest.json"])
def test_an_edited_file_is_not_overwritten(shown, tmp_path, name):
    path = tmp_path / "byname-demo" / name
    edited = path.read_bytes() + b"\n"
    path.write_bytes(edited)
    with pytest.raises(byname.BynameError, match="would overwrite"):
        run("demo", catch_exceptions=False)
    assert path.read_bytes() == edited


@pytest.mark.parametrize("name", ["forum.jsonl", "README.txt", "model/weights.bin"])
def test_another_project_s_folder_is_refused_untouched(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(byname.BynameError):
        run("demo", "-o", tmp_path, catch_exceptions=False)
    assert [path.name for path in tmp_path.iterdir()] == [name.split("/")[0]]
    assert (tmp_path / name).read_text() == "mine"
