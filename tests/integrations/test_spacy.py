import pickle
import shutil
import subprocess
import sys

import pytest

import byname

spacy = pytest.importorskip("spacy")

TEXTS = ["my cs3 or a Tarnwick Ridge Runner 4?", "", "😀 Zephra\u00a0X7 vs  cs3&cs4 #CorvaneS3"]


@pytest.fixture
def nlp(linker, tmp_path):
    linker.save(tmp_path / "model")
    nlp = spacy.blank("en")
    nlp.add_pipe("byname", config={"model": str(tmp_path / "model")})
    return nlp


def mentions(doc):
    return [entity._.byname for entity in doc.ents]


def test_entities_carry_product_ids(nlp):
    assert [(one.text, one.label_, one.kb_id_) for one in nlp(TEXTS[0]).ents] == [
        ("cs3", "PRODUCT", "VM-103"),
        ("Tarnwick Ridge Runner 4", "PRODUCT", ""),
    ]


def test_entities_are_exactly_the_mentions_wherever_spacy_cuts_tokens(nlp, linker, posts):
    texts = [*TEXTS, *posts["text"]]
    assert "cs3&cs4" in [token.text for token in nlp.make_doc(TEXTS[2])]
    for text, doc in zip(texts, nlp.pipe(texts), strict=True):
        assert doc.text == text
        assert mentions(doc) == linker.tag(text)
        assert [(one.start_char, one.end_char) for one in doc.ents] == [one[:2] for one in linker.tag(text)]


def test_earlier_components_keep_their_work(nlp):
    nlp.add_pipe("sentencizer", first=True)
    patterns = [{"label": "CITY", "pattern": "Oslo"}, {"label": "CODE", "pattern": "my cs3&cs4"}]
    nlp.add_pipe("entity_ruler", before="byname").add_patterns(patterns)
    nlp.add_pipe("span_ruler", before="byname").add_patterns(patterns)
    doc = nlp("I sold my cs3&cs4 pair. Now I walk in Oslo.")
    assert [(one.text, one.label_) for one in doc.ents] == [
        ("cs3", "PRODUCT"),
        ("cs4", "PRODUCT"),
        ("Oslo", "CITY"),
    ]
    assert [one.text for one in doc.sents] == ["I sold my cs3&cs4 pair.", "Now I walk in Oslo."]
    assert [(one.text, one.label_) for one in doc.spans["ruler"]] == [
        ("my cs3&cs4", "CODE"),
        ("Oslo", "CITY"),
    ]


def test_a_parse_stays_a_tree(nlp):
    words, heads = ["Sold", "my", "cs3&cs4", "cs3&cs4", "rock"], [0, 2, 0, 3, 3]
    doc = nlp(spacy.tokens.Doc(nlp.vocab, words, heads=heads, deps=["ROOT", "poss", "dobj", "ROOT", "dep"]))
    assert [one.text for one in doc.sents] == ["Sold my cs3&cs4", "cs3&cs4 rock"]
    assert [token.head.i for token in doc] == [0, 2, 0, 2, 2, 5, 5, 5, 5]
    assert doc[2].dep_ == "dobj"


@pytest.mark.parametrize("product", ["Okkaro Zephra X5", "Drumlow Packmule X5"])
def test_a_title_gives_context(nlp, product):
    doc = nlp.make_doc("my X5 is great")
    doc.user_data["title"] = f"{product} owners"
    assert [one.product for one in mentions(nlp(doc))] == [product]


def test_an_entity_model_gives_its_types(entity_model):
    nlp = spacy.blank("en")
    nlp.add_pipe("byname").tagger = entity_model
    assert [(one.text, one.label_) for one in nlp("met Bo in Lima").ents] == [
        ("Bo", "person"),
        ("Lima", "place"),
    ]


def test_a_saved_pipeline_stands_alone_in_a_new_process(nlp, tmp_path):
    for _ in range(2):
        nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(tmp_path / "model")
    script = "import spacy, sys; print(spacy.load(sys.argv[1])('my cs3').ents[0].kb_id_)"
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "pipeline"]).split() == [
        b"VM-103"
    ]


def test_pipelines_and_docs_survive_as_bytes(nlp, linker):
    copy = spacy.blank("en")
    copy.add_pipe("byname")
    docs = spacy.tokens.DocBin(docs=copy.from_bytes(nlp.to_bytes()).pipe(TEXTS), store_user_data=True)
    restored = spacy.tokens.DocBin().from_bytes(docs.to_bytes()).get_docs(nlp.vocab)
    assert list(map(mentions, restored)) == list(map(linker.tag, TEXTS))


def test_pipe_works_in_several_processes(nlp, linker):
    assert list(map(mentions, nlp.pipe(TEXTS, n_process=2, batch_size=1))) == list(map(linker.tag, TEXTS))


def test_a_component_without_a_model_says_what_to_add():
    nlp = spacy.blank("en")
    nlp.add_pipe("byname")
    with pytest.raises(byname.BynameError, match="needs a model"):
        nlp("my cs3")


def test_corrections_travel_with_the_model(linker):
    nlp, copy = spacy.blank("en"), spacy.blank("en")
    nlp.add_pipe("byname").tagger = linker.corrected("cs3", "reject")
    copy.add_pipe("byname")
    for restored in copy.from_bytes(nlp.to_bytes()), pickle.loads(pickle.dumps(nlp)):
        assert [entity.text for entity in restored("my cs3 or my Zephra X7").ents] == ["Zephra X7"]
