"""What the benchmarks share: the data folder, a timer and Markdown tables."""

import time
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def best_time(work, repeats=3, clock=time.perf_counter):
    """The least of several timings, in seconds: noise only ever adds."""
    timings = []
    for _ in range(repeats):
        start = clock()
        work()
        timings.append(clock() - start)
    return min(timings)


def table(title, header, rows):
    """Print a Markdown table. Floats get three decimals."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
