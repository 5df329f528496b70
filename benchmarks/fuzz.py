"""Fuzz the tokenizer, the markup scanner and the readers: `python -m benchmarks.fuzz TARGET [--seconds N]`.

Inputs are made from a seed, so a failure is repeated with `--seed`. Kernels run with bounds checks, in a
cache of their own. `linear` times adversarial markup at two sizes instead.
"""

import argparse
import contextlib
import faulthandler
import gzip
import io
import json
import logging
import os
import random
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.measure import best_time, table

HANG_SECONDS = 120  # Long enough to compile the kernels on a busy machine.

MARKUP = (
    "< > [ ] </ [/ /> <b> </b> <br> <blockquote> </blockquote> <q> </q> [quote] [quote=a] [/quote] [/QUOTE] "
    '[img] [/img] [url= <script> </script> <!-- --> <a_href=" =" " ]( ) & &# &#x &amp; &gt; &#62; &#10; &#0; '
    "&#xD83D; &#1114111; &#x200d; &nbsp; ; http:// www. .com @ / \n \n> _ * ` a s3 5"
)
PROSE = (
    "a Z 7 0 . , + - ' ’ # @ _ ... 1,000 4.4 r/ İ ß ǆ ﬃ ㎡ ½ Ⅲ 中 。 … 😀 👩 🇩 🇪 \u200d \ufe0f \u0301 \u00ad "
    "\u00a0 \u2028 \ufeff \ufffd \U0010ffff \0 \t \r \n \n--\n Sent_from_my"
)
SYNTAX = (
    '" "" , ; \t \n \r \r\n \0 \\ \\ud83d \ufeff { } [ ] }, : null NaN 1e999 -0 99999999999999999999 "text" '
    'text id time 13/13/2020 25:61 +99:99 PM 9999 ٣ "replies":[{"text":1}],'
)
DAMAGE = [*SYNTAX.encode().split(b" "), b"\xff", b"\xfe\xff", b"\xed\xa0\x80", b"[" * 2000]


def pieces(alphabet):
    return [piece.replace("_", " ") if len(piece) > 1 else piece for piece in alphabet.split(" ")] + [" "]


def random_text(rng, alphabet):
    few = rng.sample(alphabet, rng.randint(1, 12))
    few.append(chr(rng.choice([rng.randrange(0xD800), rng.randrange(0xE000, 0x110000)])))
    return "".join(rng.choices(rng.choice([few, alphabet]), k=rng.choice([0, 1, 2, 3, 8, 30, 300])))


def check_tokens(texts):
    """Tokens are whole characters, in order and within their post, and ignore the posts beside them."""
    from byname.text.posts import Texts
    from byname.text.tokenizer import tokenize

    buffer = Texts.of(texts)
    tokens = tokenize(buffer)
    for post, text in enumerate(texts):
        alone = tokenize(Texts.one(text)).rows
        starts, ends, data = alone["start"], alone["end"], text.encode()
        assert (starts < ends).all() and (ends[:-1] <= starts[1:]).all(), text
        for edge in [*starts.tolist(), *ends.tolist()]:
            assert edge == len(data) or (edge >= 0 and data[edge] & 0xC0 != 0x80), text
        together = tokens.rows[tokens.bounds[post] : tokens.bounds[post + 1]].copy()
        together["start"] -= buffer.offsets[post]
        together["end"] -= buffer.offsets[post]
        assert together.tolist() == alone.tolist(), text


def fuzz_tokenizer(rng, folder):
    alphabet = pieces(PROSE)
    check_tokens([random_text(rng, alphabet) for _ in range(20)])


def fuzz_markup(rng, folder):
    alphabet = pieces(MARKUP) + rng.sample(pieces(PROSE), 5)
    check_tokens([random_text(rng, alphabet) for _ in range(20)])


def sample_file(rng):
    """A sound file of made-up posts, and its extension."""
    import polars as pl

    alphabet = [*pieces(PROSE), '"', ";", "}", "},"]
    times = ["2018-02-19T17:38", "2/19/2018 5:38 PM", "1519061880", "19 Feb 2018", ""]
    records = [
        {"id": str(row), "time": rng.choice(times), "text": random_text(rng, alphabet)[:60], "extra": "x"}
        for row in range(rng.randint(1, 6))
    ]
    frame, file = pl.DataFrame(records), io.BytesIO()
    kind = rng.choice(["csv", "csv", "tsv", "jsonl", "jsonl", "json", "json", "txt", "parquet", "xlsx"])
    if kind in ("csv", "tsv"):
        frame.write_csv(file, separator="\t" if kind == "tsv" else rng.choice(",;"))
    elif kind == "json":
        value = rng.choice([records, [{"title": "t", "posts": records}], {"data": records}])
        file.write(json.dumps(value, indent=rng.choice([None, 1])).encode())
    elif kind == "txt":
        file.write("\n".join(frame["text"]).encode())
    else:
        {"jsonl": frame.write_ndjson, "parquet": frame.write_parquet, "xlsx": frame.write_excel}[kind](file)
    return file.getvalue(), kind


def damaged(rng, data):
    for _ in range(rng.choice([0, 1, 1, 2, 5, 20])):
        at = rng.randint(0, len(data))
        new = rng.choice([rng.choice(DAMAGE), rng.choice(DAMAGE), rng.randbytes(1), b"", data[at // 2 : at]])
        data = data[:at] + new + data[at + rng.choice([0, 0, 1, len(new), 10, len(data) // 2]) :]
    return data


def fuzz_readers(rng, folder):
    """A damaged file gives sound posts that can be written out, or a one-line BynameError."""
    import polars as pl

    from byname.errors import BynameError
    from byname.formats import sources
    from byname.formats.output import open_output
    from byname.formats.posts import Reading, read_files
    from byname.formats.tables import read_table

    data, kind = sample_file(rng)
    if kind not in ("parquet", "xlsx") and rng.random() < 0.1:
        data = data.decode().encode(rng.choice(["utf-16", "cp1252", "shift_jis"]), "replace")
    data = damaged(rng, data)
    if rng.random() < 0.1:
        data = damaged(rng, rng.choice([gzip.compress, sources.zstd().compress])(data))
    path = folder / f"posts.{kind if rng.random() < 0.9 else 'dat'}"
    path.write_bytes(data)
    reading = Reading(
        columns=rng.choice([{}, {}, {"text": "text"}, {"text": "2"}]),
        keep=rng.choice([(), ("extra", "text")]),
        on_error=rng.choice(["stop", "skip"]),
        rejects=Path(os.devnull),
    )
    usual, sources.BLOCK_BYTES = sources.BLOCK_BYTES, rng.choice([sources.BLOCK_BYTES, rng.randint(20, 200)])
    try:
        if rng.random() < 0.2:
            read_table(path, {"name": ["text"], "id": ["id"]})
            return
        with open_output(folder / rng.choice(["out.jsonl", "out.csv"])) as out:
            for frame in read_files([path], reading):
                assert not frame["id"].has_nulls() and not frame["text"].has_nulls()
                out.write(frame, pl.DataFrame({"post": range(frame.height), "start": 0}))
    except BynameError as error:
        assert "\n" not in str(error), error
    finally:
        sources.BLOCK_BYTES = usual


def fuzz_model(model, rng, folder):
    """A model whose numbers were altered, under a checksum that matches, is refused or tags within bounds."""
    import numpy as np

    import byname
    from byname.errors import BynameError
    from byname.tagging import folder as models

    method, stored = models.load(model)
    arrays, name = dict(stored.arrays), rng.choice(sorted(stored.arrays))
    array = arrays[name].copy()
    if rng.random() < 0.3 and array.ndim:
        array = rng.choice(
            [array[:0], array[:1], array[1:], array[::-1], array[..., :-1], np.concatenate([array] * 2)]
        )
    else:
        value = np.array(rng.choice([-2, -1, 0, 1, 255, array.size, 2**31 - 1, 2**62])).astype(array.dtype)
        array.reshape(-1)[rng.randrange(array.size or 1) :: rng.choice([1, 2, 7, 10**9])] = value
    models.save(folder / "model", method, models.Stored(stored.settings, {**arrays, name: array}))
    with contextlib.suppress(BynameError):
        altered = byname.load(folder / "model")
        names = [word for label in altered.labels for word in (label, *label.split())]
        texts = [" ".join(rng.choices([*names[:2000], "my", "the", "is", "."], k=12)) for _ in range(200)]
        try:
            list(altered.tag_many([{"text": text, "title": text[:30], "thread": text[:1]} for text in texts]))
        except Exception as error:
            raise AssertionError(f"after altering {name}: {error!r}") from error


TARGETS = {"tokenizer": fuzz_tokenizer, "markup": fuzz_markup, "readers": fuzz_readers}


def fuzz(attempt, seconds, seed):
    """Try seeds from `seed` on for `seconds`, and return those that failed."""
    logging.getLogger("byname").disabled = True
    failed, first, deadline = [], seed, time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        while seed == first or (time.monotonic() < deadline and len(failed) < 50):
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            try:
                attempt(random.Random(seed), Path(folder))
            except KeyboardInterrupt:
                break
            except BaseException as error:  # A Rust library's panic is no Exception.
                failed.append(seed)
                print(f"seed {seed}: {error!r:.300}", flush=True)
            seed += 1
    faulthandler.cancel_dump_traceback_later()
    print(f"{seed - first:,} seeds in {time.process_time():.0f} s of CPU, {len(failed)} failures")
    return failed


def linear(size=20_000):
    """Repeat each pair of pieces of markup. Eight times the text should cost the same a byte."""
    from byname.text.posts import Texts
    from byname.text.tokenizer import tokenize

    def seconds(units, length):
        texts = Texts.one("".join(unit * (length // len(unit)) for unit in units))
        return best_time(lambda: tokenize(texts), clock=time.process_time) / len(texts.data) * 1e9

    alphabet = pieces(MARKUP) + pieces(PROSE)
    shapes = [units for a in alphabet for b in alphabet for units in ((a + b,), (a, b))]
    slowest = sorted(shapes, key=lambda units: -seconds(units, size // 4))[:10]
    rows = [(f"`{units!r}`", seconds(units, size), seconds(units, 8 * size)) for units in slowest]
    title = f"Nanoseconds a byte for the slowest of {len(shapes):,} repeated patterns"
    table(title, ["pattern", f"{size:,} characters", f"{8 * size:,} characters"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=[*TARGETS, "model", "linear"])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", type=Path, help="the folder that the target `model` alters copies of")
    arguments = parser.parse_args()
    if arguments.target == "linear":
        linear()
    else:
        with tempfile.TemporaryDirectory() as cache:
            os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=cache)
            attempt = TARGETS.get(arguments.target) or partial(fuzz_model, arguments.model)
            raise SystemExit(bool(fuzz(attempt, arguments.seconds, arguments.seed)))
