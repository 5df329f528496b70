"""Run the examples of the README and the docs, each page in a fresh folder where `byname demo` has run.

A page's ```python blocks share one namespace, and of a ```sh block the commands that call `byname` are run,
all in the page's order. A block that follows `<!-- not run: reason -->` is left out.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(
    r"(?P<excuse><!-- not run: [^\n]+-->\s*)?"
    r"^ *(?P<fence>`{3,})(?P<language>\w*)\n(?P<code>.*?)^ *(?P=fence)$",
    re.MULTILINE | re.DOTALL,
)
_CALLS_BYNAME = re.compile(r"(^|\|\s*)byname\s")
_EXTRAS = {"spacy", "pyspark", "torch", "transformers", "fastapi", "textblob"}

# Compiling each block at its own line makes a traceback point into the page.
_RUNNER = """
import subprocess
namespace = {{"__name__": "__main__"}}
for language, line, code in {examples!r}:
    if language == "python":
        exec(compile("\\n" * line + code, {page!r}, "exec"), namespace)
    else:
        subprocess.run(["bash", "-o", "pipefail", "-c", code], check=True)
"""


def examples_of(page):
    for block in _BLOCK.finditer(page):
        line, code = page.count("\n", 0, block.start("code")), dedent(block["code"])
        if block["excuse"]:
            continue
        if block["language"] == "python":
            yield "python", line, code
        elif block["language"] == "sh":
            commands = code.replace("\\\n", " ").splitlines()
            yield from (("sh", line, one) for one in commands if _CALLS_BYNAME.search(one))


def run(page, folder):
    examples = list(examples_of(page.read_text(encoding="utf-8")))
    script = _RUNNER.format(examples=examples, page=str(page))
    environment = os.environ | {
        "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    return subprocess.run(
        [sys.executable, "-c", script],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )


@pytest.fixture(scope="module")
def after_demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    subprocess.run([sys.executable, "-m", "byname", "demo"], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, after_demo, tmp_path):
    code = "\n".join(code for _, _, code in examples_of(page.read_text(encoding="utf-8")))
    if not code:
        pytest.skip("the page has no example to run")
    for extra in sorted(_EXTRAS & set(re.findall(r"^(?:import|from) (\w+)", code, re.MULTILINE))):
        pytest.importorskip(extra)
    if "pyspark" in code and not shutil.which("java"):
        pytest.skip("Spark needs Java")
    result = run(page, shutil.copytree(after_demo, tmp_path / "work"))
    assert result.returncode == 0, result.stderr[-4000:]


@pytest.mark.parametrize(
    ("text", "passes"),
    [
        ("```python\nx = 1\n```\n\n```python\nassert x == 2\n```\n", False),
        ("```sh\necho hi | byname tag \\\n  -m absent | cat\n```\n", False),
        ("- item\n\n  ```python\n  1 / 0\n  ```\n", False),
        ("<!-- not run: it fails -->\n```python\n1 / 0\n```\n```python\nx = 1\n```\n", True),
        ("```text\nbyname nonsense\n```\n```sh\nfalse\nbyname --help\n```\n", True),
    ],
)
def test_a_broken_example_is_noticed(tmp_path, text, passes):
    (tmp_path / "page.md").write_text(text)
    assert (run(tmp_path / "page.md", tmp_path).returncode == 0) == passes
