"""The command as a process: pipes, signals and a full disk."""

import json
import os
import signal
import subprocess
import sys
import time
from subprocess import PIPE

import pytest

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

LINE = b'{"id": "a", "text": "I bought the Acme Rocket 5 today."}\n'


def start(*arguments, **options):
    command = [sys.executable, "-m", "byname", *arguments]
    return subprocess.Popen(command, **{"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, **options})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def wait_for_draft(folder, process):
    while not any(path.stat().st_size for path in folder.glob(".*.part")):
        assert process.poll() is None
        process.stdin.write(LINE * 100)
        process.stdin.flush()
        time.sleep(0.02)


def test_each_line_is_answered_as_it_arrives_and_ctrl_c_is_quiet(folder):
    # A shell makes its background jobs ignore Ctrl-C, and children inherit that.
    with start(
        "tag", "-m", "model", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        for _ in range(3):
            os.write(process.stdin.fileno(), LINE[:20])
            os.write(process.stdin.fileno(), LINE[20:])
            assert json.loads(process.stdout.readline())["mentions"][0]["product"] == "Acme Rocket 5"
        time.sleep(0.3)  # Until it waits for the next line.
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read().strip()) == (130, b"")


def test_a_closed_pipe_is_quiet(folder):
    (folder / "many.jsonl").write_bytes(LINE * 100_000)
    with start("tag", "-m", "model", "many.jsonl") as process:
        assert process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_kill_leaves_the_previous_output(folder):
    (folder / "out.jsonl").write_text("previous")
    with start("tag", "-m", "model", "-o", "out.jsonl") as process:
        wait_for_draft(folder, process)
        process.kill()
    assert (folder / "out.jsonl").read_text() == "previous"


@pytest.mark.parametrize(
    "command",
    [
        *(f"tag -m model posts.jsonl -o out.{kind}" for kind in ("jsonl", "csv.gz", "parquet", "xlsx")),
        "learn posts.jsonl --catalog catalog.csv --method gren -o model",
    ],
)
def test_a_full_disk_is_one_line_and_changes_nothing(folder, command):
    if command.startswith("tag"):
        (folder / command.split()[-1]).write_text("previous")
    before = contents(folder)
    process = start(
        *command.split(), preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
    )
    (message,) = process.communicate()[1].decode().splitlines()
    assert (process.returncode, "no room left" in message) == (1, True)
    assert contents(folder) == before


def test_standard_input_is_not_overwritten(folder):
    before = contents(folder)
    with (folder / "posts.jsonl").open() as posts:
        _, message = start("tag", "-m", "model", "-o", "posts.jsonl", stdin=posts).communicate()
    assert b"is also an input" in message
    assert contents(folder) == before
