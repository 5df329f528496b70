import json
import subprocess
import sys

import byname
from byname.evaluation.links import evaluate_links
from byname.formats.posts import read_files


def test_cars_accuracy_holds_and_agrees_with_the_independent_scorer(data, tmp_path):
    posts, key = data / "cars" / "posts.jsonl.gz", data / "cars" / "dev.gold.jsonl"
    model = byname.learn(posts, catalog=data / "cars" / "catalog.csv")
    scores = evaluate_links(model, key, read_files([posts]))
    assert scores.link.f1 > 0.94

    model.save(tmp_path / "model")
    subprocess.run(
        [
            sys.executable,
            "-m",
            "byname",
            "tag",
            posts,
            "-m",
            tmp_path / "model",
            "-o",
            tmp_path / "said.jsonl",
        ],
        check=True,
    )
    printed = subprocess.check_output(
        [sys.executable, data.parent / "tools" / "score", key, tmp_path / "said.jsonl"]
    )
    independent = json.loads(printed.splitlines()[-1])
    assert {name: independent[name] for name in vars(scores)} == {
        name: score.rounded() for name, score in vars(scores).items()
    }
