"""train, tag and evaluate from the command line."""

import json

import pytest
from typer.testing import CliRunner

from byname import BynameError
from byname.cli import app
from byname.formats.conll import format_conll


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def conll(tmp_path, messages):
    (tmp_path / "train.conll").write_text(
        "".join(format_conll(one.tokens, one.spans) for one in messages), "utf-8"
    )
    return tmp_path / "train.conll"


@pytest.mark.parametrize("options", [[], ["--method", "filters", "--filters", "T + CN"]])
def test_train_then_tag_and_evaluate(conll, tmp_path, options):
    on_dev = run("train", conll, "-o", tmp_path / "model", "--dev", conll, *options)
    assert run("evaluate", conll, "-m", tmp_path / "model") == on_dev
    assert json.loads(on_dev.splitlines()[-1])["types"]["PER"]["f1"] == 1
    run("tag", conll, "-m", tmp_path / "model", "-o", tmp_path / "tagged.conll")
    assert (tmp_path / "tagged.conll").read_bytes() == conll.read_bytes()


def test_cross_validation(conll, messages):
    scores = json.loads(run("evaluate", conll, "--folds", 3, "--method", "filters").splitlines()[-1])
    assert scores["gold_mentions"] == sum(len(one.spans) for one in messages)
    assert scores["tokens"]["all"]["f1"] > 0.9


def test_a_malformed_label_leaves_no_model(tmp_path):
    (tmp_path / "bad.conll").write_text("a\tB-X\nb\tO\nc\tZ-X\n")
    with pytest.raises(BynameError, match=r"bad\.conll:3: malformed label"):
        run("train", tmp_path / "bad.conll", "-o", tmp_path / "model")
    assert not (tmp_path / "model").exists()
