"""Each short cut gives what the plain way does."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from byname.errors import BynameError
from byname.formats import json_records, sources
from byname.formats.posts import Reading, read_files
from byname.formats.writers import as_json
from byname.tagging.stream import _ahead
from byname.text.keys import amount, amount_table, amounts_of, may_hold, sieve_of
from byname.text.offsets import count_characters
from byname.text.phrases import Phrases
from byname.text.posts import FOUND, Texts
from byname.text.tokenizer import tokenize


def spelled(*pieces, most):
    return st.lists(st.sampled_from(pieces), max_size=most).map("".join)


WORDS = "a", "Bc", "DEF", "abcdefgh", "7", "000", "é", "я", "😀", "www", "http://", "com", "&amp;", "<b>"
# Alone, a text of this size is read character by character.
SHORT = spelled(*WORDS, *"   \n.,:;!?@#/-+&'()\"$%=_", most=12).filter(lambda text: len(text.encode()) <= 24)


@given(st.lists(SHORT, min_size=1, max_size=8), st.integers(1, 300))
def test_the_tokenizers_first_reading(strings, copies):
    alone = [tokenize(Texts.one(string)).rows for string in strings]
    texts = Texts.of(strings * copies)
    rows, bounds = tokenize(texts)
    for edge in "start", "end":
        rows[edge] -= np.repeat(texts.offsets[:-1], np.diff(bounds)).astype(np.int32)
    assert rows.tolist() == [row for own in alone for row in own.tolist()] * copies


NAME = spelled("a", "b", "Abc", "B", "é", "ß", "7", "80", "(a)", *"  -+&./'’", most=6)


@given(st.lists(NAME, max_size=8), st.lists(NAME, max_size=8))
@example(["tt", "ttrs"], ["TT RS"])
@example(["Levi's 501", "Kids' tablet"], ["Levis' 501", "Kid’s tablet"])
def test_sifting_by_the_next_letter(names, others):
    sifting = Phrases.of(names)
    tokens = tokenize(Texts.of([*names, *map(str.upper, names), " ".join(others + names), "".join(others)]))
    assert sifting.match(tokens).tolist() == Phrases.restore(*sifting[:2]).match(tokens).tolist()


@given(st.lists(st.text(max_size=30), min_size=1, max_size=4), st.data())
def test_counting_characters_eight_bytes_at_a_time(strings, data):
    texts, found, expected = Texts.of(strings), np.zeros(len(strings), FOUND), []
    for post, string in enumerate(strings):
        expected.append(sorted(data.draw(st.integers(0, len(string))) for _ in range(2)))
        start, end = (texts.offsets[post] + len(string[:edge].encode()) for edge in expected[-1])
        found[post]["post"], found[post]["start"], found[post]["end"] = post, start, end
    assert np.transpose(count_characters(*texts, found)).tolist() == expected


@given(st.dictionaries(st.integers(0, 2**64 - 1), st.floats(0, 1e6, width=32)), st.integers(0, 2**64 - 1))
def test_amount_tables_and_sieves(amounts, other):
    keys = np.array(list(amounts), np.uint64)
    table, sieve = amount_table(keys, np.array(list(amounts.values()))), sieve_of(keys)
    assert dict(zip(*(column.tolist() for column in amounts_of(table)), strict=True)) == amounts
    looked_up = in_a_kernel(table, sieve, np.append(keys, np.uint64(other)))
    assert looked_up[:, 0].tolist() == [*amounts.values(), amounts.get(other, 0)]
    assert looked_up[:-1, 1].all()


@numba.njit
def in_a_kernel(table, sieve, keys):
    answers = np.zeros((len(keys), 2))
    for index, key in enumerate(keys):
        answers[index, 0], answers[index, 1] = amount(table, key), may_hold(sieve, key)
    return answers


CELLS = st.sampled_from(["a", "", "é\n😀", "\ud83d", None, 7, -1, 2**63, 1.0, 1.5, True, ["a"], {"id": 1}])
RECORDS = st.dictionaries(st.sampled_from(["id", "text", "thread", "note", "new"]), CELLS).map(json.dumps)
ODD_LINES = st.sampled_from(
    [
        "",
        "null",
        '"a"',
        '{"text": "a"} {"text": "b"}',
        '{"text":\n"a"}',
        '{"text": "a", "text": "b"}',
        '{"id": -0, "text": "a"}',
        '{"text": "a"',
        '{"text": "a", "time": "never"}',
        '{"": "a", "column_0": "b"}',
    ]
)


@settings(max_examples=150)
@given(
    lines=st.lists(RECORDS | ODD_LINES, min_size=1, max_size=3), place=st.integers(8, 20), skip=st.booleans()
)
def test_json_lines_read_as_columns(tmp_path_factory, lines, place, skip):
    usual = [json.dumps({"id": n, "text": f"post {n}", "thread": "t", "time": None}) for n in range(20)]
    path = tmp_path_factory.mktemp("flat") / "posts.jsonl"
    path.write_text("\n".join([*usual[:place], *lines, *usual[place:]]) + "\n")

    on_error, rejects = "skip" if skip else "stop", path.with_name("rejects.jsonl")

    def outcome(least):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sources, "BLOCK_BYTES", 200)
            patch.setattr(json_records, "_SMALL", least)
            try:
                frames = read_files([path], Reading(keep=["note"], on_error=on_error, rejects=rejects))
                written = (frame.with_columns(as_json(frame["note"])) for frame in frames)
                posts = pl.concat(written, how="diagonal_relaxed").to_dicts()
                return posts, rejects.exists() and [
                    one["line"] for one in map(json.loads, rejects.read_text().splitlines())
                ]
            except BynameError as error:
                return str(error)

    assert outcome(0) == outcome(10**9)


def test_the_caller_does_the_work_that_waits():
    taken_over = threading.Event()

    def work(item):
        if threading.current_thread() is threading.main_thread():
            taken_over.set()
        assert taken_over.wait(30)
        return item * item

    with ThreadPoolExecutor(1) as pool:
        assert list(_ahead(pool, work, range(20), 4)) == [item * item for item in range(20)]
