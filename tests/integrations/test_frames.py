import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import polars as pl
import pytest

import byname
from byname import demo

pd = pytest.importorskip("pandas")

TEXTS = ["my cs3 or an rr2?", None, "nothing here", "😀 the Zephra X7 rocks"]
FOUND = [(0, "cs3"), (0, "rr2"), (3, "Zephra X7")]


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([30, 10, 20, 0], name="row"),
        pd.Index(["b", "b", "a", "a"]),
        pd.MultiIndex.from_product([["z", "y"], [2, 1]], names=["site", "number"]),
        pd.date_range("2024-01-01", periods=4, tz="Asia/Tokyo")[::-1],
    ],
    ids=["unsorted", "repeated", "levels", "dates"],
)
@pytest.mark.parametrize("dtype", [object, "string"])
def test_pandas_keeps_its_index_and_order(linker, index, dtype):
    frame = pd.DataFrame({"text": pd.Series(TEXTS, index, dtype)})
    before = frame.copy()
    found = linker.tag_frame(frame)
    assert list(zip(found["post"], found["text"], strict=True)) == FOUND
    assert found.index.equals(index[[0, 0, 3]])
    assert found.index.names == index.names
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("texts", [[], ["nothing here"], TEXTS])
def test_both_libraries_give_the_same_table(linker, texts):
    options = {"zones": True, "alternatives": 2, "threshold": 0.9}
    polars = linker.tag_frame(pl.DataFrame({"text": pl.Series(texts, dtype=pl.String)}), **options)
    pandas = linker.tag_frame(pd.DataFrame({"text": pd.Series(texts, dtype=object)}), **options)
    assert list(pandas.columns) == polars.columns
    assert pandas.astype(object).where(pandas.notna(), None).to_dict("records") == polars.to_dicts()


def test_a_lazy_frame_gives_a_polars_frame(linker):
    found = linker.tag_frame(pl.LazyFrame({"text": TEXTS}))
    assert found.select("post", "text").rows() == FOUND


@pytest.mark.parametrize("threads", [1, 3])
def test_a_long_frame_stays_in_order(linker, threads):
    found = linker.tag_frame(pl.DataFrame({"text": TEXTS * 10_000}), threads=threads)
    expected = [(4 * copy + post, text) for copy in range(10_000) for post, text in FOUND]
    assert found.select("post", "text").rows() == expected


def test_every_kind_of_model_survives_spawn(posts, linker, entity_model, labelled):
    models = linker, byname.learn(posts, demo.CATALOG, method="gren"), entity_model, byname.train(labelled)
    frame = pl.concat([posts, pl.DataFrame({"text": [labelled[0]["text"]]})], how="diagonal")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for model in models:
            here = model.tag_frame(frame)
            assert here.height
            assert pool.submit(model.tag_frame, frame).result(timeout=300).equals(here)
