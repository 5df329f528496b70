"""The routes, and running them."""

import os
import socket
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from importlib.resources import files
from typing import Annotated, Any

import uvicorn
from fastapi import APIRouter, FastAPI, HTTPException, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response

from byname.errors import BynameError
from byname.evaluation.links import Answer
from byname.evaluation.spotcheck import SpotCheck
from byname.products.corrections import Correction
from byname.report.page import static
from byname.report.reasons import explain_post
from byname.report.review import doubts
from byname.server.guard import Access, Guard
from byname.server.schemas import Checked, Decided, ManyPosts, OnePost, Options, Post, Tagged, TaggedPosts
from byname.server.workbench import Workbench
from byname.tagging.model import Model
from byname.text.posts import Mention

_Name = Annotated[str, Query(min_length=1, max_length=200)]
_MEDIA = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_PRODUCTS_OFFERED = 8


def create_app(bench: Workbench, access: Access) -> FastAPI:
    # FastAPI's own pages for the docs load scripts from the internet; the review page draws them instead.
    app = FastAPI(title="byname", version=version("byname"), docs_url=None, redoc_url=None)
    app.add_middleware(Guard, access=access)
    for routes in _tagging(bench), _review(bench), _spot_check(bench):
        app.include_router(routes, prefix="/api")
    app.include_router(_pages(), include_in_schema=False)

    @app.exception_handler(BynameError)
    def refused(_: Request, error: BynameError) -> Response:
        return JSONResponse({"detail": str(error)}, 400)

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])).encode(errors="replace").decode()
        return JSONResponse({"detail": f"{place}: {first['msg']}"}, 422)

    return app


def listen(host: str, port: int) -> socket.socket:
    """Take the port before the slow work, so that a clash is told at once."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise BynameError(f"cannot listen on {host}, port {port}: {cause}") from None
    # Connections inherit this; without it each reply waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def configured(app: FastAPI) -> uvicorn.Config:
    return uvicorn.Config(app, log_level="warning", lifespan="off", ws="none", proxy_headers=False)


def run(app: FastAPI, listener: socket.socket) -> None:
    uvicorn.Server(configured(app)).run([listener])


def _pages() -> APIRouter:
    routes, own = APIRouter(), files("byname.server") / "static"
    content = {name: static(name) for name in ("style.css", "elements.js")}
    content |= {file.name: file.read_text(encoding="utf-8") for file in own.iterdir()}

    @routes.get("/")
    @routes.get("/docs")
    def page() -> Response:
        return asset("index.html")

    @routes.get("/static/{name}")
    def asset(name: str) -> Response:
        if name not in content:
            raise HTTPException(404)
        return Response(content[name], media_type=_MEDIA[name.rpartition(".")[2]])

    return routes


def _tagging(bench: Workbench) -> APIRouter:
    routes = APIRouter(tags=["Tagging"])

    @routes.get("/model")
    def describe_model() -> dict[str, Any]:
        """What is being served. `problem` tells why a change to the model's folder could not be taken up."""
        model = bench.model
        return {
            "name": bench.path.resolve().name,
            "method": model.method,
            "field": model.field,
            "labels": len(model.labels),
            "posts": bench.forum.posts.height if bench.forum else 0,
            "problem": bench.problem,
        }

    @routes.post("/tag", response_model=Tagged)
    def tag(post: OnePost) -> Response:
        """The mentions in one post."""
        model = bench.model
        mentions = model.tag(post.text, title=post.title, board=post.board, time=post.time, **_options(post))
        return JSONResponse(_tagged(model, post, mentions))

    @routes.post("/tag/batch", response_model=TaggedPosts)
    def tag_batch(batch: ManyPosts) -> Response:
        """The mentions in each post, in order. A thread's earlier posts inform its later ones."""
        model = bench.model
        posts = [post if isinstance(post, Post) else Post(text=post) for post in batch.posts]
        records = [post.model_dump(exclude={"id"}) for post in posts]
        found = model.tag_many(records, threads=1, **_options(batch)) if posts else ()
        return JSONResponse({"posts": [_tagged(model, *pair) for pair in zip(posts, found, strict=True)]})

    @routes.post("/explain")
    def explain(post: Post) -> list[dict[str, Any]]:
        """Why each span of a post is or is not a mention."""
        spans = explain_post(bench.model, post.text or "", title=post.title, board=post.board, time=post.time)
        return [span._asdict() for span in spans]

    return routes


def _options(request: Options) -> dict[str, Any]:
    return request.model_dump(include=set(Options.model_fields))


def _tagged(model: Model, post: Post, mentions: Sequence[Mention]) -> dict[str, Any]:
    """A post as `byname tag` writes it."""
    always = {"start", "end", "text", "score", model.field, *(["product_id"] if model.label_ids else [])}
    found = [
        {name: value for name, value in mention._asdict().items() if name in always or value}
        | ({"alternatives": [one._asdict() for one in mention.alternatives]} if mention.alternatives else {})
        for mention in mentions
    ]
    return {"id": None if post.id is None else str(post.id), "mentions": found}


def _review(bench: Workbench) -> APIRouter:
    routes = APIRouter(tags=["Names and corrections"])

    @routes.get("/names")
    def names(product: str | None = None) -> list[dict[str, Any]]:
        """The learned names of one product, or of all."""
        return [name._asdict() for name in bench.linker.names(product)]

    @routes.get("/products")
    def products(q: _Name) -> list[str]:
        """The catalog's products that are most like `q`."""
        return bench.linker.finder.search(q, _PRODUCTS_OFFERED)

    @routes.get("/review")
    def review_queue(limit: Annotated[int, Query(ge=1)] = 100) -> dict[str, Any]:
        """The doubtful names that have no correction yet, those that affect most mentions first."""
        waiting = doubts(bench.linker)
        return {"total": len(waiting), "names": [asdict(doubt) for doubt in waiting[:limit]]}

    @routes.get("/review/examples")
    def review_examples(name: _Name) -> dict[str, Any]:
        """Posts that use a name, drawn from those the server was given."""
        return asdict(bench.evidence(name))

    @routes.get("/corrections")
    def list_corrections() -> list[dict[str, Any]]:
        """The corrections in force."""
        return [_correction(one) for one in bench.linker.corrections]

    @routes.post("/corrections")
    def correct(decided: Decided) -> dict[str, Any]:
        """Accept, reject or reassign a name. It is saved with the model, and applies at once."""
        return _correction(bench.correct(Correction(**decided.model_dump())))

    @routes.delete("/corrections")
    def forget(name: _Name) -> dict[str, Any]:
        """Forget the correction of a name."""
        if not bench.forget(name):
            raise HTTPException(404, "that name has no correction")
        return {"name": name}

    return routes


def _correction(correction: Correction) -> dict[str, Any]:
    return {**correction._asdict(), "effect": correction.describe()}


def _spot_check(bench: Workbench) -> APIRouter:
    routes = APIRouter(tags=["Spot check"])

    def state(check: SpotCheck) -> dict[str, Any]:
        model, position = bench.linker, check.next_post()
        accuracy, post = check.accuracy(model), None
        if position is not None and bench.forum:
            row = bench.forum.posts.row(position, named=True)
            mentions = _tagged(model, Post(text=None), check.said(model, [position])[0])["mentions"]
            shown = {name: row.get(name) for name in ("id", "title", "board", "time", "text")}
            post = {"post": position, **shown, "mentions": mentions}
        shares = {"precision": accuracy.precision._asdict(), "recall": accuracy.recall._asdict()}
        return {"key": str(check.path), "checked": accuracy.posts, **shares, "next": post}

    @routes.get("/spot-check")
    def draw() -> dict[str, Any]:
        """Precision and recall so far, with 95% intervals, and the next random post to check."""
        with bench.spot_check() as check:
            return state(check)

    @routes.post("/spot-check")
    def answer(checked: Checked) -> dict[str, Any]:
        """Save a post's true mentions in the answer key, and draw the next."""
        find = bench.linker.finder.find
        answers = [
            Answer(s.start, s.end, find(s.product) if s.product else None, s.ignore) for s in checked.mentions
        ]
        with bench.spot_check() as check:
            check.answer(checked.post, answers)
            return state(check)

    return routes
