"""A peer of `byname tag`: `python -m benchmarks.dictionary_script NAMES POSTS OUTPUT`."""

import gzip
import sys
from pathlib import Path

from ahocorasick_rs import AhoCorasick, MatchKind
from msgspec import json

names = json.decode(Path(sys.argv[1]).read_bytes())
products, automaton = list(names.values()), AhoCorasick(list(names), matchkind=MatchKind.LeftmostLongest)
with gzip.open(sys.argv[2]) as lines, Path(sys.argv[3]).open("wb") as output:
    for post in map(json.decode, lines):
        text = post["text"].lower()
        mentions = [
            {"start": start, "end": end, "text": post["text"][start:end], "product": products[name]}
            for name, start, end in automaton.find_matches_as_indexes(text)
            if not text[start - 1 : start].isalnum() and not text[end : end + 1].isalnum()
        ]
        output.write(json.encode({"id": post["id"], "mentions": mentions}) + b"\n")
