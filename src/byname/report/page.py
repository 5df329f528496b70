"""The report: one HTML file that holds its data, its style and its scripts."""

import base64
import hashlib
from collections.abc import Iterable
from importlib.resources import files
from os import PathLike
from typing import Any

import jinja2
import polars as pl

from byname.errors import BynameError
from byname.formats.atomic import replacing_file
from byname.formats.posts import distinct
from byname.report.content import report_data, script_json
from byname.report.tally import Tally, count
from byname.tagging.model import Model
from byname.text.posts import utf8


def write_report(
    model: Model,
    frames: Iterable[pl.DataFrame],
    path: str | PathLike[str],
    *,
    title: str = "What people talk about",
    note: str = "",
    threads: int | None = None,
    threshold: float | None = None,
) -> Tally:
    """Tag the distinct posts and save the report. `note` is a line under the title."""
    tally = count(model, model.tag_batches(distinct(frames), threads=threads, threshold=threshold))
    if tally is None:
        raise BynameError("there are no posts to report on")
    with replacing_file(path) as file:
        file.write(utf8(_render(report_data(model, tally), title, note)))
    return tally


def static(name: str) -> str:
    """A file that the report embeds. The review page shares some."""
    return (files("byname.report") / "static" / name).read_text(encoding="utf-8")


def _render(data: dict[str, Any], title: str, note: str) -> str:
    scripts = [static(name) for name in ("chart.umd.min.js", "elements.js", "report.js")]
    digests = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    template = jinja2.Environment(autoescape=True).from_string(static("report.html"))
    return template.render(
        title=title,
        note=note,
        style=static("style.css"),
        scripts=scripts,
        allowed=" ".join(f"'sha256-{digest}'" for digest in digests),
        data=script_json(data).decode(),
    )
