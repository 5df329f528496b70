"""Reading labelled files. All the samples here are made up."""

import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from byname import BynameError
from byname.formats.conll import format_conll, read_conll
from byname.formats.labelled import LabelWarning, read_labelled
from byname.formats.messages import Message, Span


@pytest.fixture
def read(tmp_path):
    def read_content(content, name="train.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(one.text, names(one)) for one in read_labelled(tmp_path / name)]

    return read_content


def names(message):
    return [(message.text[start:end], kind) for start, end, kind in message.spans]


BIO = "Tom\tB-PER\nBerg\tI-PER\nin\tO\nOslo\tB-LOC\n\nhi\tO\n"
SPANS = [{"start": 0, "end": 8, "type": "PER"}, {"start": 12, "end": 16, "type": "LOC"}]
TEXT = "Tom Berg in Oslo"


def json_lines(first):
    return f'{json.dumps(first)}\n\n{{"text": "hi"}}'


@pytest.mark.parametrize(
    "content",
    [
        BIO,
        BIO.replace("\n", "\r"),
        BIO.replace("\t", "   "),
        BIO.replace("\n\n", "\n\t\n\n"),
        BIO.replace("\n", " \t\n"),
        BIO.replace("B-", "I-"),
        BIO.replace("B-", "").replace("I-", ""),
        BIO.replace("I-PER", "L-PER").replace("B-LOC", "U-LOC"),
        BIO.replace("I-PER", "E-PER").replace("B-LOC", "S-LOC"),
        "-DOCSTART- -X- -X- O\n\n" + BIO.replace("\t", "\t-\t-\t"),
        "# sent_id = 1\n# text = Tom Berg in Oslo\n" + BIO,
        "token\tlabel\n" + BIO,
        "1\tTom\tB-PER\n2\tBerg\tI-PER\n3\tin\tO\n4\tOslo\tB-LOC\n\n1\thi\tO",
        BIO.encode("utf-16"),
        BIO.encode("utf-8-sig"),
        gzip.compress(BIO.encode()),
        json_lines({"text": TEXT, "mentions": SPANS[::-1]}),
        json_lines({"text": TEXT, "label": [[0, 9, "PER"], [12, 16, "LOC"]]}),
        json_lines({"tokens": TEXT.split(), "ner_tags": ["B-PER", "I-PER", "O", "B-LOC"]}),
        json_lines({"text": TEXT, "entities": [[0.0, 8.0, "PER"], [12.0, 16.0, "LOC"]]}),
        f"Export\t\t\nid\tlabels\ttext\n1\tPER/Tom Berg;LOC/Oslo\t{TEXT}\n2\t\thi",
        f"1\tPER/tom berg; Loc/Oslo;\t{TEXT}\r2\t\thi\r",
    ],
)
def test_every_dialect_gives_the_same_messages(read, content):
    assert read(content) == [(TEXT, [("Tom Berg", "PER"), ("Oslo", "LOC")]), ("hi", [])]


def test_a_hash_is_a_token_and_no_comment(read):
    assert read("-DOCSTART- O\r\n\r\n#sgs3\tB-product\r\nrocks\tO") == [
        ("#sgs3 rocks", [("#sgs3", "product")])
    ]
    assert read("#\tO\nid\tB-x\n") == [("# id", [("id", "x")])]


def test_a_lone_number_is_no_token_count(read):
    assert read("1 NUM B-x\n\nTom NNP B-PER\nran VBD O\n")[0] == ("1", [("1", "x")])


@pytest.mark.parametrize(
    ("content", "line", "problem"),
    [
        (BIO.replace("I-PER", "X-PER"), 2, "malformed label"),
        (BIO.replace("I-PER", "PER"), 2, "malformed label"),
        (BIO.replace("I-PER", "I-"), 2, "malformed label"),
        (BIO.replace("I-PER", "I"), 2, "malformed label"),
        (BIO.replace("in\tO", "in\t0"), 3, "malformed label"),
        (BIO.replace("in\tO", "in"), 3, "a token and its tag"),
        ("Tom NNP\nran VBD\n", 1, "last column"),
        (json_lines({"text": "Tom", "mentions": SPANS}), 1, "do not fit"),
        (json_lines({"text": TEXT, "mentions": [{"start": 0, "end": 3}]}), 1, "malformed label"),
        (json_lines({"text": TEXT, "mentions": [*SPANS, [4, 11, "ORG"]]}), 1, "overlap"),
        (
            json_lines({"text": "😀 Tom x", "spans": [{"start": 3, "end": 6, "label": "P", "text": "Tom"}]}),
            1,
            "points",
        ),
        (json_lines({"tokens": ["a"], "ner_tags": [3]}), 1, "one tag"),
        (json_lines({"text": "a"}) + '\n{"text": ', 4, "JSON"),
        (f"1\tPER/Tom;\t{TEXT}\n2\tOslo;\t{TEXT}\n", 2, "TYPE/name"),
    ],
)
def test_a_fault_names_its_file_and_line(read, content, line, problem):
    with pytest.raises(BynameError, match=rf"train\.txt:{line}: .*{problem}"):
        read(content)


def test_names_without_offsets_are_placed_in_order_and_the_lost_are_told(read):
    with pytest.warns(LabelWarning, match="1 labelled names.*lines 1"):
        [(_, found)] = read("7\tMISRC/Oye's;ORG/oslo;LOC/Oslo;PER/Nobody;\tOye 's in Oslo , go oslo\n")
    assert found == [("Oye 's", "MISC"), ("Oslo", "LOC"), ("oslo", "ORG")]


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "#", "é x", "", "O", "B-x"]), st.sampled_from("OAB")), min_size=1
    )
)
def test_conll_round_trip_keeps_tokens_and_spans(rows):
    spans = [Span(at, at + 1, kind) for at, (token, kind) in enumerate(rows) if kind != "O" and token]
    message = Message.of_tokens([token for token, _ in rows], spans)
    assert read_conll(format_conll(message.tokens, message.spans).splitlines(), "x") == [message]


@pytest.mark.filterwarnings("ignore::byname.formats.labelled.LabelWarning")
@pytest.mark.parametrize(
    ("name", "count", "types"),
    [("btc.dev", 1001, 3), ("tweebank-dev.bio", 710, 4), ("wnut17train.conll", 3394, 6),
     ("xlime-spanish.txt", 7668, 4), ("msm2013-train.tsv", 2815, 4)],
)  # fmt: skip
def test_published_files(data, name, count, types):
    messages = read_labelled(data / "exports" / name)
    assert (len(messages), len({span.type for one in messages for span in one.spans})) == (count, types)


def test_types_that_differ_only_in_case_are_one(read):
    assert read(BIO + "\nSam\tB-per\n") == read(BIO + "\nSam\tB-PER\n")
