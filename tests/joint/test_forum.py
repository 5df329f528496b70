import polars as pl

from byname.formats.posts import canonical
from byname.products.forum import Forum
from tests.made_up import forum


def test_a_large_forum_is_sampled_by_whole_threads_however_it_is_batched():
    posts = canonical(pl.DataFrame(forum()))
    at_once, in_batches = (
        Forum.read(frames, sample_bytes=20_000).posts for frames in ([posts], posts.iter_slices(50))
    )
    assert 50 < at_once.height < posts.height / 4
    assert (at_once["thread"].value_counts()["count"] < 6).sum() <= 1  # The last thread to fit may be cut.
    assert at_once.equals(posts.filter(pl.col("id").is_in(at_once["id"].to_list())))
    assert at_once.equals(in_batches)
