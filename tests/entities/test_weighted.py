"""The weighted tagger: its compiled table, its resources, and its teacher."""

import subprocess
import sys

import numpy as np
import pytest

import byname
from byname.clusters.paths import WordClusters
from byname.entities import traits
from byname.entities.fitting import Lessons, fit
from byname.entities.gazetteers import Gazetteers, mark_long_names
from byname.entities.labels import Examples, line_bounds
from byname.entities.weighted import STEP
from byname.evaluation.entities import evaluate_entities, micro
from byname.formats.messages import Message, Span
from byname.sequence.viterbi import Transitions, decode
from byname.text.posts import Texts
from byname.text.tokenizer import tokenize


def test_the_table_gives_the_labels_of_the_uncompiled_weights(messages, lists):
    types = ["LOC", "PER"]
    plain = fit(Lessons.of(Examples.of(messages, types), 2), types, gazetteers=Gazetteers.of(lists))
    model = plain.compile()
    texts = Texts.of(
        [one.text for one in messages[:30]] + ["i met Ada Lovelace in Buenos Aires or Zürich #now"]
    )
    tokens, expected = tokenize(texts), plain.scores(texts)
    _, starts = traits.spell(texts.data, tokens.rows, np.arange(len(tokens.rows)))
    rounding = (traits.SLOTS + np.diff(starts))[:, None] * STEP / 2
    assert (abs(sum(model.group_scores(texts).values()) - (expected - expected[:, :1])) <= rounding).all()
    path, _ = decode(expected, line_bounds(tokens.rows), Transitions.of(plain.chain.transitions))
    said = [
        Message(text, tuple(Span(one.start, one.end, one.type) for one in model.tag(text)))
        for text in texts.strings()
    ]
    assert path.any()
    assert (Examples.of(said, types).labels == path).all()


def test_training_repeats_with_a_seed(messages):
    first, again, other = (byname.train(messages, seed=seed).pack().arrays["table"] for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


def test_an_unseen_name_is_found_from_its_context(messages):
    model = byname.train(messages)
    assert [(one.text, one.type) for one in model.tag("flying to Tbilisi tomorrow!")] == [("Tbilisi", "LOC")]
    parts = dict(model.explain("flying to Tbilisi tomorrow!")[2].parts)
    assert parts.keys() == {"term", "context", "noun", "dictionary", "affix"}
    assert parts["context"] > 1


@pytest.mark.parametrize("resource", ["gazetteers", "clusters"])
def test_a_resource_tells_what_nothing_else_does(resource):
    letters = np.random.default_rng(0).choice(list("abcdefghij"), (400, 6))
    words = ["".join(row) for row in letters]
    labelled = [
        Message.of_tokens(["see", word], [Span(1, 2, "X")] * (number % 2))
        for number, word in enumerate(words)
    ]
    clusters = WordClusters(
        {word: str(number % 2) for number, word in enumerate(words)}, dict.fromkeys(words, 1)
    )
    given = {"gazetteers": {"list": words[1::2]}, "clusters": clusters}[resource]
    assert (
        micro(evaluate_entities(byname.train(labelled[:300], **{resource: given}), labelled[300:]).spans).f1
        > 0.95
    )
    assert micro(evaluate_entities(byname.train(labelled[:300]), labelled[300:]).spans).f1 < 0.8


def test_each_token_is_marked_with_the_longest_name_over_it():
    names = Gazetteers.of({"a": ["new york", "coca cola"], "b": ["New York Times", "york"]})
    marks = mark_long_names(names.arrays, *tokenize(Texts.of(["the New York Times", "new york, Coca-Cola"])))
    lists = ["".join(np.array(names.names)[names.members[mark // 6]]) for mark in marks]
    assert lists == ["", "b", "b", "b", "a", "a", "", "a", "a", "a"]
    assert (marks // 2 % 3).tolist() == [0, 0, 1, 2, 0, 2, 0, 0, 1, 2]


@pytest.fixture(scope="module")
def tiny_encoder(tmp_path_factory, messages):
    """A BERT with random weights. Its word embeddings alone tell these few words apart."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    words = sorted({token for one in messages for token in one.tokens})
    vocabulary = {
        word: number for number, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])
    }
    folder = tmp_path_factory.mktemp("encoder")
    transformers.BertTokenizer(vocab=vocabulary, do_lower_case=False).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    transformers.BertModel(transformers.BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(
        folder
    )
    return folder


def test_the_student_learns_from_the_teacher_and_tags_without_it(tiny_encoder, messages, tmp_path):
    # Only the teacher sees that these are names: no labelled message has them without their context.
    unlabelled = [f"well {word} Kyoto" for word in map(str, range(60))] + ["so long " * 300, ""]
    model = byname.train(messages, unlabelled=unlabelled, teacher=tiny_encoder)
    assert micro(evaluate_entities(model, messages).spans).f1 > 0.95
    assert model.tag("well 7 Kyoto")[0].score > byname.train(messages).tag("well 7 Kyoto")[0].score
    model.save(tmp_path / "model")
    script = (
        "import sys, byname; print(byname.load(sys.argv[1]).tag('to Oslo')[0].type, 'torch' in sys.modules)"
    )
    ran = subprocess.run([sys.executable, "-c", script, tmp_path / "model"], capture_output=True, text=True)
    assert ran.stdout == "LOC False\n"


def test_a_words_vector_does_not_depend_on_its_batch(tiny_encoder):
    from byname.entities.encoder import Encoder

    encoder, words = Encoder(str(tiny_encoder)), ["flying", "to", "Oslo"]
    together = encoder.encode([["thanks"], [], words, ["in"] * 700]).float()
    assert len(together) == 704
    np.testing.assert_allclose(together[1:4], encoder.encode([words]).float(), atol=0.05)


def test_a_folder_that_is_no_encoder_is_refused(tiny_encoder, messages, tmp_path):
    with pytest.raises(byname.BynameError, match="cannot load the teacher"):
        byname.train(messages, unlabelled=["a"], teacher=tmp_path)


def test_a_tokens_rows_come_from_its_own_line(messages, lists):
    lookups = byname.train(messages, gazetteers=lists).lookups
    lines = [one.text for one in messages[:20]] + ["Oslo", "in OSLO", "New", "York"]
    alone = np.hstack([traits.token_rows(lookups, *tokenize(Texts.one(line))) for line in lines])
    for texts in lines, ["\n".join(lines)]:
        assert np.array_equal(traits.token_rows(lookups, *tokenize(Texts.of(texts))), alone)
