"""A made-up e-bike forum and its catalog, and the folder that `byname demo` leaves them in."""

from pathlib import Path

FORUM = Path(__file__).with_name("forum.jsonl")
CATALOG = Path(__file__).with_name("catalog.csv")
NOTICE = Path(__file__).with_name("README.txt")
