"""What the API takes and gives."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from byname.products.corrections import Decision
from byname.tagging.model import MAX_ALTERNATIVES
from byname.text.posts import mend

MAX_POSTS = 10_000


def _whole(value: Any) -> Any:
    """Half an emoji becomes U+FFFD, as it does in files."""
    return mend(value) if isinstance(value, str) else value


Text = Annotated[str, BeforeValidator(_whole)]


class Post(BaseModel):
    """Other fields are ignored, so that a record can be sent as it is."""

    text: Text | None = Field(examples=["Still prefer ip 5 then note 2"])
    id: Text | int | None = None
    thread: Text | int | None = None
    title: Text | None = None
    board: Text | None = None
    time: Text | float | None = Field(default=None, description="A date, or seconds since 1970.")


class Options(BaseModel):
    threshold: float | None = Field(default=None, ge=0, le=1, description="The least score to report.")
    zones: bool = Field(default=False, description="Also report quotations and signatures.")
    alternatives: int = Field(
        default=0, ge=0, le=MAX_ALTERNATIVES, description="Products to rank for a mention."
    )


class OnePost(Options, Post):
    pass


class ManyPosts(Options):
    posts: list[Post | Text | None] = Field(
        max_length=MAX_POSTS, description="Posts or bare texts, in order."
    )


class Ranked(BaseModel):
    product: str | None
    score: float


class Found(BaseModel):
    start: int = Field(description="In code points, as is `end`, which is exclusive.")
    end: int
    text: str
    product: str | None = Field(default=None, description="Null for a name that the catalog lacks.")
    product_id: str | None = None
    type: str | None = Field(default=None, description="From an entity model.")
    score: float
    zone: str | None = None
    alternatives: list[Ranked] | None = None


class Tagged(BaseModel):
    id: str | None = None
    mentions: list[Found]


class TaggedPosts(BaseModel):
    posts: list[Tagged]


class Decided(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Text
    decision: Decision
    product: Text | None = None
    everywhere: bool | None = Field(
        default=None, description="Link even the uses that the model passes over."
    )


class Span(BaseModel):
    start: int
    end: int
    product: Text | None = None
    ignore: bool = False


class Checked(BaseModel):
    post: int = Field(description="As the draw gave it.")
    mentions: list[Span] = Field(max_length=MAX_POSTS)
