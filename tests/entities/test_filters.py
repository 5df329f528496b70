"""FS-NER against the paper's equations, and its online learning."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import byname
from byname import BynameError
from byname.entities.filters import Affix, Context, Dictionary, Filter, Noun, Term, parse
from byname.entities.fsner import FilterModel
from byname.entities.gazetteers import Gazetteers
from byname.formats.messages import Message, Span


def unit(text, **types):
    """A message whose entities are the single words given, as `Mary="PER"`."""
    words = text.split()
    return Message.of_tokens(
        words, [Span(at, at + 1, types[word]) for at, word in enumerate(words) if word in types]
    )


def learned(messages, filters="GTRM", **options):
    model = FilterModel(filters, **options)
    model.learn_many(messages)
    return model


def test_the_papers_example():
    evidence = learned([unit("RT : I love Mary", Mary="PER")]).explain("RT: I love Mary")
    assert [one.label for one in evidence] == ["O", "O", "O", "O", "U-PER"]


LISTS = {"one": {"ab", "cde"}, "two": {"ab", "xy"}}


def plain_keys(letter, words, at):
    word = words[at]
    if letter == "A":
        starts = [(size, kind) for size in range(1, min(len(word), 3) + 1) for kind in range(3)]
        return [(kind, word[(len(word) - size) * kind // 2 :][:size]) for size, kind in starts]
    return {
        "T": [word],
        "C": [("left", *words[max(at - 3, 0) : at]), ("right", *words[at + 1 : at + 4])],
        "D": [name for name, entries in LISTS.items() if word.lower() in entries],
        "N": [()] * word.istitle(),
    }[letter]


def sequence_keys(branch, words, at):
    keys = [(branch,)]
    for letter in branch:
        keys = [(*key, more) for key in keys for more in plain_keys(letter, words, at)]
    return keys


distinct_words = st.lists(st.sampled_from(["Ab", "ab", "Cde", "Xy", "q", "Zéde"]), min_size=1, unique=True)


@given(
    st.lists(st.tuples(distinct_words, st.sets(st.integers(0, 5))), min_size=1, max_size=6),
    distinct_words,
    st.sampled_from(["TRM", "GTRM", "NON", "CTX", "A + C + D + N"]),
    st.sampled_from(["plain", "refined"]),
)
def test_votes_follow_the_papers_equations(training, words, preset, voting):
    branches, counts, messages = parse(preset).names, defaultdict(Counter), []
    for seen, named in training:
        messages.append(unit(" ".join(seen), **{word: "X" for at, word in enumerate(seen) if at in named}))
        for at in range(len(seen)):
            for key in (key for branch in {*branches, "T"} for key in sequence_keys(branch, seen, at)):
                counts[key][at in named] += 1
    model = learned(messages, preset, voting=voting, gazetteers=Gazetteers.of(LISTS))
    for at, evidence in enumerate(model.explain(" ".join(words))):
        votes, term = {}, counts["T", words[at]]
        for branch in branches if voting == "plain" or term[True] or not term else ():
            seen = [counts[key] for key in sequence_keys(branch, words, at)]
            if shares := [
                one[True] / one.total() for one in seen if (one if voting == "plain" else one[True])
            ]:
                votes[branch] = np.mean(shares)
        assert dict(evidence.parts) == pytest.approx(votes if any(votes.values()) else {}, abs=1e-3)
        assert evidence.label == ("U-X" if sum(votes.values()) > len(votes) / 2 + 1e-5 else "O")


def test_operators_and_expressions_build_the_same_filters():
    assert Term() + Affix() * Context() + Dictionary() * Noun() == parse("gtrm") == parse("ND+T+C*A")
    assert (Term() + Dictionary()) * Noun() * Context(2) == parse("(T + D)NC2")
    assert repr(parse("CTX")) == "AC + CD + CN + ACD + ACN + CDN + ACDN"


@pytest.mark.parametrize(
    "expression", ["", "T +", "TX", "(T", "T)", "C0", "T2", "CC2", "{Missing}", "(" * 5000]
)
def test_a_bad_expression_is_refused(expression):
    with pytest.raises(BynameError):
        parse(expression)


def test_repeated_letters_and_terms_are_read_once_and_offsets_stay():
    model = learned([unit("i love Mary", Mary="PER")], "T")
    assert [(one.start, one.text) for one in model.tag("é Maaaary Mary !")] == [(2, "Maaaary Mary")]


def test_overlaps_go_to_the_more_precise_type_or_the_one_asked_for():
    sure = [unit("to Oslo", Oslo="LOC")] * 9 + [unit("a Jordan x", Jordan="LOC")]
    shaky = [unit("by Sam !", Sam="PER")] * 3 + [unit("by Sam !"), unit("hi Kim ?", Kim="PER")]
    assert learned(sure + shaky, "T + C1").ranking == ("LOC", "PER")
    for precedence, winner in ((), "LOC"), (("PER",), "PER"):
        model = learned(sure + shaky, "T + C1", precedence=precedence)
        assert [one.type for one in model.tag("hi Newname x")] == [winner]


class Length(Filter):
    def __init__(self, least=6):
        self.least = least

    def features(self, terms, index):
        if len(terms[index]) >= self.least:
            yield "long"


def test_a_filter_of_ones_own_combines_and_is_saved_by_name(tmp_path):
    training = [unit("see Lisbon or Bob", Lisbon="LOC")]
    byname.train(training, method="filters", filters=Length() * Noun()).save(tmp_path / "model")
    assert [one.text for one in byname.load(tmp_path / "model").tag("Al in Nairobi someday")] == ["Nairobi"]
    with pytest.raises(BynameError, match="not its arguments"):
        learned(training, Length(3)).save(tmp_path / "other")


def counts_of(model):
    stored = model.pack()
    return stored.settings["types"], {name: array.tobytes() for name, array in stored.arrays.items()}


def test_online_learning_and_merged_shards_equal_learning_at_once(messages, lists):
    options = {"gazetteers": Gazetteers.of(lists)}
    whole, online = learned(messages, **options), FilterModel(**options)
    assert online.tag("thanks Mary") == []
    for message in messages:
        online.learn_one(message)
    by_type = sorted(messages, key=lambda one: [span.type for span in one.spans], reverse=True)
    first, *others = (learned(by_type[start : start + 50], **options) for start in range(0, 300, 50))
    assert counts_of(online) == counts_of(whole) == counts_of(first.merge(*others))
    with pytest.raises(BynameError, match="same filters and gazetteers"):
        whole.merge(learned(messages))


def test_a_loaded_model_learns_new_types_and_counts_a_batch_once(messages, tmp_path):
    learned(messages).save(tmp_path / "model")
    model, batch = byname.load(tmp_path / "model"), [unit("buy Acme now", Acme="BRAND"), unit("ok")]
    assert "BRAND" not in [one.type for one in next(model.tag_many(["buy Acme now"]))]
    assert model.learn_many(batch)
    assert [one.type for one in next(model.tag_many(["buy Acme now"]))] == ["BRAND"]
    model.save(tmp_path / "model")
    again = byname.load(tmp_path / "model")
    assert not again.learn_many(batch[::-1])
    assert counts_of(again) == counts_of(learned(messages + batch))
