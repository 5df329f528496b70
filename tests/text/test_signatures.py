import pytest

from byname.text.posts import SIGNATURE, Texts
from byname.text.signatures import Signatures
from byname.text.tokenizer import tokenize


def signed(signatures, text):
    texts = Texts.of([text])
    tokens = tokenize(texts)
    signatures.mark(tokens)
    rows = tokens.rows[tokens.rows["zone"] == SIGNATURE]
    return texts.between(rows["start"][0], rows["end"][-1]) if len(rows) else ""


@pytest.mark.parametrize(
    ("text", "signature"),
    [
        ("Thanks!\nSent from my G5", "Sent from my G5"),
        ("Thanks! Posted via my G5", "Posted via my G5"),
        ("Hola\nEnviado desde mi G5", "Enviado desde mi G5"),
        ("Hi\n-- \nAda\nG5", "-- \nAda\nG5"),
        ("texts sent from my G5 never arrive", ""),
        ("Sent from my G5, does it arrive?", ""),
        ("One point\n---\nAnother about the G5", ""),
    ],
)
def test_usual_phrases(text, signature):
    assert signed(Signatures.usual(), text) == signature


def test_a_forum_teaches_its_own_lines_and_templates():
    posts = [f"post number {n}\nproud owner of a G5" for n in range(6)]
    posts += [f"reply {n}\nSkickat från min {'G5' if n % 2 else 'G6'} med appen" for n in range(12)]
    posts += [f"list {n}\nLumo G6" for n in range(6)] + ["Lumo G6"] * 6 + ["sent twice\nabout the G7"] * 6
    signatures = Signatures.learn(tokenize(Texts.of(posts)))
    assert signed(signatures, "new\nproud owner of a G5") == "proud owner of a G5"
    assert signed(signatures, "new\nSkickat från min X9 med appen") == "Skickat från min X9 med appen"
    assert [
        signed(signatures, text) for text in ("proud owner of a G5", "new\nLumo G6", "new\nabout the G7")
    ] == [""] * 3


def test_a_short_answer_is_no_signature():
    signatures = Signatures.learn(tokenize(Texts.of([f"my pick number {n}:\nLumo G6" for n in range(6)])))
    assert signed(signatures, "Which would I buy?\nLumo G6") == ""
