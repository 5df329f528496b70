"""What a running server holds: the model as its folder now has it, and the posts under review."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import polars as pl

from byname import api
from byname.errors import BynameError
from byname.evaluation.spotcheck import SpotCheck
from byname.products import corrections
from byname.products.corrections import Correction
from byname.products.forum import Forum
from byname.products.model import ProductModel
from byname.report.review import Evidence, evidence
from byname.tagging.folder import MANIFEST
from byname.tagging.model import Model

_Stamp = tuple[int, ...] | None


class Workbench:
    """Safe to share between threads. A request keeps the model that it started with."""

    def __init__(self, path: Path, frames: Iterable[pl.DataFrame] | None, key: Path) -> None:
        self.path = path
        self.problem: str | None = None
        """Why the folder could not be read again, while the last good model goes on serving."""
        self._loading, self._reviewing = Lock(), Lock()
        self._stamps = self._stamped()
        self._model = api.load(path)
        self._model.tag("Compile or load the kernels before the first request.")
        if frames is not None and not isinstance(self._model, ProductModel):
            raise BynameError("posts are for reviewing a product model; serve an entity model without them")
        self.forum = None if frames is None else Forum.read(frames)
        self._spot_check = None if self.forum is None else SpotCheck(self.forum, key)
        self._tagged: tuple[object, pl.DataFrame] | None = None

    @property
    def model(self) -> Model:
        """The model after every update and correction so far, from this process or another."""
        with self._loading:
            stamps = self._stamped()
            if stamps != self._stamps:
                try:
                    if stamps[0] != self._stamps[0] or self.problem:
                        self._model = api.load(self.path)
                    elif isinstance(self._model, ProductModel):
                        self._model = self._model.reopened(self.path)
                    self.problem = None
                except (BynameError, OSError) as error:
                    self.problem = str(error)
                    logging.getLogger(__name__).warning("Still serving the last good model: %s", error)
                self._stamps = stamps
            return self._model

    @property
    def linker(self) -> ProductModel:
        model = self.model
        if not isinstance(model, ProductModel):
            raise BynameError("this needs a product model, and the one served finds entities")
        return model

    def correct(self, correction: Correction) -> Correction:
        settled = self.linker.settle(correction)
        if self.problem:
            raise BynameError(f"first put this right: {self.problem}")
        corrections.record(self.path, [settled])
        return settled

    def forget(self, name: str) -> bool:
        return corrections.record(self.path, forget=[name]) > 0

    def evidence(self, name: str) -> Evidence:
        """Example posts, as the model tags them before any correction."""
        if self.forum is None:
            return Evidence(0, 0, [])
        model = self.linker
        with self._reviewing:
            if self._tagged is None or self._tagged[0] is not model.census:
                self._tagged = model.census, model.with_corrections(()).tag_frame(self.forum.posts)
            return evidence(name, self.forum, self._tagged[1])

    @contextmanager
    def spot_check(self) -> Iterator[SpotCheck]:
        if self._spot_check is None:
            raise BynameError("a spot check needs posts: byname serve -m MODEL POSTS")
        with self._reviewing:
            yield self._spot_check

    def _stamped(self) -> tuple[_Stamp, _Stamp]:
        return _stamp(self.path / MANIFEST), _stamp(self.path / corrections.FILE)


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
