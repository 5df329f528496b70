from concurrent.futures import ThreadPoolExecutor

import pytest

import byname
from byname.demo import CATALOG

NEW_ROW = [{"brand": "Tarnwick", "model": "Ridge Runner 4"}]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}


@pytest.mark.parametrize("method", ["model", "gren"])
def test_a_new_catalog_row_is_found_at_once(method, request, tmp_path):
    request.getfixturevalue(method).save(tmp_path / "m")
    assert byname.update(tmp_path / "m", catalog=NEW_ROW)[1:] == (0, 1, True)
    found = byname.load(tmp_path / "m").tag("a Tarnwick Ridge Runner 4 or a Velmora Corvane S2")
    assert [mention.product for mention in found] == ["Tarnwick Ridge Runner 4", "Velmora Corvane S2"]


def test_a_new_row_takes_its_names_off_the_unknown_list(folder):
    model = byname.update(folder, catalog=NEW_ROW).model
    assert "Ridge Runner 4" in [name.text for name in model.names("Tarnwick Ridge Runner 4")]


@pytest.mark.parametrize("method", ["joint", "gren"])
def test_the_same_batch_twice_counts_once(method, posts, tmp_path):
    byname.learn(posts[:120], CATALOG, method=method).save(tmp_path / "m")
    assert byname.update(tmp_path / "m", posts[100:]).posts == len(posts) - 120
    once = files(tmp_path / "m")
    renumbered = [{**post, "id": f"again-{post['id']}"} for post in posts]
    assert not byname.update(tmp_path / "m", renumbered, catalog=CATALOG).changed
    assert files(tmp_path / "m") == once


def test_counts_add_up_and_a_returning_user_counts_once(folder, model, posts):
    def row(model):
        return next(name for name in model.names() if name.text == "Velmora Corvane S2")

    again = {"author": posts[0]["author"], "text": "Still on my Velmora Corvane S2"}
    after = row(byname.update(folder, [again, {"author": "newcomer", "text": "A Velmora Corvane S2!"}]).model)
    assert (after.mentions, after.users) == (row(model).mentions + 2, row(model).users + 1)


def test_posts_without_words_change_nothing(folder):
    assert not byname.update(folder, ["", None, "..."]).changed


def test_simultaneous_updates_are_both_kept(folder, model):
    rows = [[{"brand": "Okkaro", "model": f"Zephra X{number}"}] for number in (8, 9)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda row: byname.update(folder, catalog=row), rows))
    assert len(byname.load(folder).catalog) == len(model.catalog) + 2


def test_a_bad_file_leaves_the_model_as_it_was(folder, tmp_path):
    before = files(folder)
    (tmp_path / "bad.jsonl").write_text('{"text": "my cs3"}\n{"text": \n')
    with pytest.raises(byname.BynameError, match=r"bad\.jsonl:2"):
        byname.update(folder, tmp_path / "bad.jsonl")
    assert files(folder) == before


def test_a_filters_model_takes_new_labelled_messages(labelled, tmp_path):
    byname.train(labelled[:1], method="filters").save(tmp_path / "m")
    assert byname.update(tmp_path / "m", labelled[1:]).posts == 3
    assert [mention.type for mention in byname.load(tmp_path / "m").tag("back in Tarsk")] == ["LOC"]
    assert not byname.update(tmp_path / "m", labelled[1:]).changed
