"""What reviewing names and updating do to link F1, and the speed of the report and the server."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import polars as pl

import byname
from benchmarks.measure import DATA, best_time, table
from byname.evaluation.links import evaluate_links
from byname.formats.posts import read_files

# Made by a language model from the review page's examples alone, before it saw any answer key.
DECISIONS = Path(__file__).with_name("review_decisions.csv")
CUT_YEAR = 2017
CLIENTS = 32
REQUESTS = 100
BYNAME = [sys.executable, "-m", "byname"]


def forum(name):
    return pl.concat(read_files([DATA / name / "posts.jsonl.gz"]), how="diagonal")


def link_score(model, name, posts):
    return evaluate_links(model, DATA / name / "dev.gold.jsonl", posts.iter_slices(1 << 14)).link


def reviewed(model, name):
    for row in pl.read_csv(DECISIONS, infer_schema=False).filter(forum=name).iter_rows(named=True):
        everywhere = {"yes": True, "no": False, None: None}[row["everywhere"]]
        model = model.corrected(row["name"], row["decision"], row["product"], everywhere=everywhere)
    return model


def accuracy():
    reviews, updates = [], []
    for name in "cars", "phones":
        posts, catalog = forum(name), DATA / name / "catalog.csv"
        model = byname.learn(posts, catalog)
        before, after = (link_score(one, name, posts) for one in (model, reviewed(model, name)))
        reviews += [
            (name, when, score.precision, score.recall, score.f1)
            for when, score in (("as learned", before), ("after 30 decisions", after))
        ]
        is_early = (posts["time"].dt.year() < CUT_YEAR).fill_null(False)
        with tempfile.TemporaryDirectory() as folder:
            early = byname.learn(posts.filter(is_early), catalog)
            early.save(folder)
            updated = byname.update(folder, posts.filter(~is_early)).model
        scores = (link_score(one, name, posts).f1 for one in (early, updated))
        updates.append((name, f"{is_early.mean():.0%}", *scores, before.f1))
    table("Reviewing names (model-made decisions)", ["forum", "", "precision", "recall", "link F1"], reviews)
    header = [
        "forum",
        f"posts before {CUT_YEAR}",
        "learned from those",
        "updated with the rest",
        "all at once",
    ]
    table("Updating, link F1", header, updates)


def seconds_to_open(report):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))

        def load():
            page = browser.new_page()
            page.goto(report.as_uri())
            page.wait_for_selector("canvas")

        return best_time(load)


def count_differences(report, model, posts):
    """How many products, the unlisted ones as one, have another count in the report than from `tag`."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', report.read_text(encoding="utf-8"))[1])
    reported = Counter()
    for subject in data["subjects"]:
        reported[subject["name"] if subject["known"] else None] += subject["mentions"]
    lines = subprocess.run([*BYNAME, "tag", posts, "-m", model], capture_output=True, check=True).stdout
    tagged = Counter(one["product"] for line in lines.splitlines() for one in json.loads(line)["mentions"])
    return sum(tagged[product] != reported[product] for product in {*tagged, *reported})


def concurrent_clients(folder, texts):
    """Each client tags its own posts, with one correction halfway. Gives right answers and their rate."""
    model = byname.load(folder)
    expected = [
        [[mention.start, mention.end, mention.product] for mention in model.tag(text)] for text in texts
    ]

    def client(number):
        connection, right = HTTPConnection("127.0.0.1", port, timeout=60), 0

        def post(path, body):
            connection.request("POST", path, json.dumps(body), {"content-type": "application/json"})
            return json.load(connection.getresponse())

        for turn, at in enumerate(range(number, len(texts), CLIENTS)):
            found = post("/api/tag", {"text": texts[at]})["mentions"]
            right += [[one["start"], one["end"], one["product"]] for one in found] == expected[at]
            if turn == REQUESTS // 2:
                post("/api/corrections", {"name": f"madeupname{number}", "decision": "reject"})
        return right

    command = [*BYNAME, "serve", "-m", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
            start = time.perf_counter()
            with ThreadPoolExecutor(CLIENTS) as pool:
                right = sum(pool.map(client, range(CLIENTS)))
            return right, len(texts) / (time.perf_counter() - start)
        finally:
            server.terminate()


def speed():
    posts, catalog = DATA / "phones" / "posts.jsonl.gz", DATA / "phones" / "catalog.csv"
    with tempfile.TemporaryDirectory() as folder:
        report, model = Path(folder) / "report.html", Path(folder) / "model"
        command = [*BYNAME, "report", posts, "--catalog", catalog, "-o", report]
        seconds = best_time(lambda: subprocess.run(command, check=True), repeats=1)
        byname.learn(posts, catalog).save(model)
        texts = forum("phones")["text"].sample(CLIENTS * REQUESTS, seed=0).to_list()
        differences = count_differences(report, model, posts)
        right, rate = concurrent_clients(model, texts)
        rows = [
            ("report --catalog, seconds", f"{seconds:.0f}"),
            ("report size, MB", f"{report.stat().st_size / 1e6:.1f}"),
            ("seconds to open in Chromium", f"{seconds_to_open(report):.2f}"),
            ("products whose count differs from tag's", differences),
            (f"right answers to {CLIENTS} clients", f"{right} of {len(texts)}"),
            ("their requests a second", f"{rate:.0f}"),
            ("their corrections kept", f"{len(byname.load(model).corrections)} of {CLIENTS}"),
        ]
    table("The report and the server, on the phone forum", ["", "measured"], rows)
