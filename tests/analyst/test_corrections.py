import pickle
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import byname
from byname.demo import CATALOG
from byname.products.corrections import Correction, record
from byname.products.overruling import _RULE, DROP, KEEP, REPLACE, Overrules
from byname.text.posts import FOUND, NO_LABEL

S3, S4, ZEPHRA, PACKMULE = (
    "Velmora Corvane S3",
    "Velmora Corvane S4",
    "Okkaro Zephra X5",
    "Drumlow Packmule X5",
)


def links(model, text, **options):
    return [(mention.text, mention.product) for mention in model.tag(text, **options)]


def forum_links(model, posts):
    return [mention for found in model.tag_many(posts) for mention in found]


@pytest.mark.parametrize("method", ["model", "gren"])
def test_a_new_name_is_linked_however_it_is_written(method, request):
    model = request.getfixturevalue(method)
    corrected = model.corrected("blue bird", "accept", "corvane s3")
    text = "😀 my Blue-Bird, a Velmora bluebird\n> their bluebird"
    assert links(corrected, text) == [("Blue-Bird", S3), ("Velmora bluebird", S3)]
    assert corrected.tag(text, zones=True)[-1].zone == "quote"
    assert links(model, "my bluebird") == []
    assert "blue bird" in [name.text for name in corrected.names(S3)]


@pytest.mark.parametrize("text", ["my bluebird Velmora Corvane S2", "my Velmora Corvane S2 bluebird"])
def test_a_new_name_beside_a_name_of_its_brand_is_not_counted_again(model, text):
    assert links(model.corrected("bluebird", "accept", S3), text, alternatives=3) == links(model, text)
    assert len(links(model.corrected("bluebird", "accept", ZEPHRA), text)) == 2


def test_rejecting_a_name_spares_the_longer_names_that_hold_it(model, posts):
    before, after = forum_links(model, posts), forum_links(model.corrected("S3", "reject"), posts)
    assert after == [mention for mention in before if mention.text.lower() != "s3"]
    assert len(after) < len(before)


def test_rejecting_one_meaning_keeps_the_other(model, posts):
    after = forum_links(model.corrected("x5", "reject", ZEPHRA), posts)
    assert {mention.product for mention in after if mention.text.lower() == "x5"} == {PACKMULE}


@pytest.mark.parametrize(
    ("name", "product"), [("x5", None), ("x5", ZEPHRA), ("the x5", PACKMULE), ("breeze", None)]
)
def test_accepting_a_name_that_depends_on_context_changes_no_link(model, posts, name, product):
    assert forum_links(model.corrected(name, "accept", product), posts) == forum_links(model, posts)


def test_reassigning_moves_mentions_and_adds_none_unless_asked(model, posts):
    before = forum_links(model, posts)
    after = forum_links(model.corrected("breeze", "reassign", S4), posts)
    assert [m[:3] for m in after] == [m[:3] for m in before]
    assert {m.product for m in after if m.text.lower() == "breeze"} == {S4}
    assert links(model.corrected("breeze", "reassign", S4, everywhere=True), "a stiff breeze") == [
        ("breeze", S4)
    ]


def test_a_name_can_be_given_to_a_product_that_the_catalog_lacks(model):
    assert links(model.corrected("cs3", "reassign"), "my cs3 is fast") == [("cs3", None)]


def test_alternatives_go_with_their_mention(model):
    corrected = model.corrected("x5", "reassign", S4).corrected("cs3", "reject")
    text = "my cs3, my X5 and a Velmora Corvane S2"
    one = corrected.tag(text, alternatives=3)
    assert [[a.product for a in mention.alternatives][:1] for mention in one] == [
        [S4],
        ["Velmora Corvane S2"],
    ]
    assert next(corrected.tag_many([text], alternatives=3)) == one


def test_corrections_survive_pickling_saving_updating_and_learning_again(run, folder, posts, tmp_path):
    run("correct", "-m", folder, "accept", "bluebird", S3)
    loaded = byname.load(folder)
    loaded.save(tmp_path / "copy")
    kept = [loaded, pickle.loads(pickle.dumps(loaded)), byname.load(tmp_path / "copy")]
    kept.append(byname.update(folder, ["a new post about my cs3"]).model)
    byname.learn(posts[:100], CATALOG).save(folder)
    for model in *kept, byname.load(folder):
        assert links(model, "bluebird") == [("bluebird", S3)]


def test_saving_does_not_bring_back_a_forgotten_correction(run, folder):
    run("correct", "-m", folder, "reject", "cs3")
    loaded = byname.load(folder)
    run("correct", "-m", folder, "forget", "CS 3")
    loaded.corrected("cs4", "reject").save(folder)
    assert [one.name for one in byname.load(folder).corrections] == ["cs4"]


def test_a_spreadsheets_file_is_read_and_its_own_columns_are_kept(run, folder):
    sheet = "Name;Decision;Product;Line\r\nblåbird;Accept;corvane s3;asked Zoë\r\n;;;\r\ncs4;REJECT;;\r\n"
    (folder / "corrections.csv").write_bytes(sheet.encode("utf-8-sig"))
    assert links(byname.load(folder), "a blåbird or my cs4") == [("blåbird", S3)]
    run("correct", "-m", folder, "reassign", "blåbird", S4)
    run("correct", "-m", folder, "reject", "=sum(a1)")
    assert (folder / "corrections.csv").read_text(encoding="utf-8").splitlines() == [
        "name,decision,product,everywhere,Line",
        "cs4,REJECT,,,",
        f"blåbird,reassign,{S4},yes,asked Zoë",
        "'=sum(a1),reject,,,",
    ]
    assert byname.load(folder).corrections[-1].name == "=sum(a1)"


@pytest.mark.parametrize("content", ["", "name,decision,product\n"])
def test_an_emptied_file_holds_no_corrections(run, folder, content):
    (folder / "corrections.csv").write_text(content)
    assert byname.load(folder).corrections == ()
    run("correct", "-m", folder, "reject", "cs3")
    assert len(byname.load(folder).corrections) == 1


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("cs3,maybe,,", "accept, reject or reassign"),
        ("cs3,reassign,Nonesuch 9,", "no product 'Nonesuch 9'"),
        ("zzz,accept,,", "say which product"),
        (",reject,,", "needs a letter"),
        ("cs3,accept,,perhaps", "yes, no or empty"),
    ],
)
def test_a_bad_row_is_told_with_its_line(folder, row, problem):
    (folder / "corrections.csv").write_text(f"name,decision,product,everywhere\ncs4,reject,,\n{row}\n")
    with pytest.raises(byname.BynameError, match=rf"corrections\.csv:3: .*{problem}"):
        byname.load(folder)


def test_simultaneous_corrections_are_all_kept(folder):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: record(folder, [Correction(f"word{n}", "reject")]), range(16)))
    assert len(byname.load(folder).corrections) == 16


def spans(values):
    """Ordered spans that do not overlap, each with drawn values."""
    edges = st.lists(st.integers(0, 12), unique=True).map(sorted)
    return edges.flatmap(
        lambda cuts: st.tuples(
            *(st.tuples(st.just(pair), values) for pair in zip(cuts[::2], cuts[1::2], strict=False))
        )
    )


LABELS = st.sampled_from([NO_LABEL, 0, 1])


@given(
    spans(st.tuples(LABELS, st.sampled_from([0.25, 0.75]))),
    spans(st.tuples(LABELS, st.sampled_from([KEEP, REPLACE, DROP]), st.booleans())),
)
def test_the_kernel_agrees_with_a_plain_reference(mentions, names):
    expected = [(*span, *rest) for span, rest in mentions]
    for (start, end), (label, action, adds) in names:
        touched = [(*span, *rest) for span, rest in mentions if span[0] < end and start < span[1]]
        touched = [row for row in touched if row in expected]
        firm = [row for row in touched if row[3] > 0.5]
        if any(row[0] < start or row[1] > end for row in firm):
            continue
        if action == KEEP and (not adds or any(row[2] != NO_LABEL for row in firm)):
            continue
        gone = [row for row in touched if action != DROP or label in (NO_LABEL, row[2])]
        expected = [row for row in expected if row not in gone]
        if action != DROP and (adds or touched):
            expected.append((start, end, label, 1.0 if adds else max(row[3] for row in touched)))

    found = np.array([(0, *span, *rest, 0, 0) for span, rest in mentions], FOUND)
    spotted = np.array([(0, *span, at, 0, 0, 0) for at, (span, _) in enumerate(names)], FOUND)
    rules = np.array(
        [(label, 0, action, adds and action != DROP) for _, (label, action, adds) in names], _RULE
    )
    overrules = Overrules((), None, rules, np.array([0, 1, -1], np.int32), 0.5)
    result = overrules.apply(found, spotted, np.frombuffer(b"x" * 13, np.uint8))
    assert result[["start", "end", "label", "score"]].tolist() == sorted(expected)


def test_a_short_product_name_keeps_its_meaning_when_the_catalog_grows(folder):
    (folder / "corrections.csv").write_text("name,decision,product\nbluebird,accept,Pikkolo\n")
    model = byname.update(folder, catalog=[{"brand": "Drumlow", "model": "Pikkolo"}]).model
    assert links(model, "bluebird") == [("bluebird", "Okkaro Pikkolo")]


def test_an_accepted_name_does_no_harm_to_a_model_that_never_met_it(run, folder, posts):
    run("correct", "-m", folder, "accept", "x5", ZEPHRA)
    run("correct", "-m", folder, "accept", "Ridge Runner 4")
    others = [post for post in posts if not re.search("zephra|runner 4", str(post), re.IGNORECASE)]
    relearned = byname.learn(others, CATALOG)
    relearned.save(folder)
    assert forum_links(byname.load(folder), posts) == forum_links(relearned, posts)
