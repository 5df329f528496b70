"""What the benchmarks share: the data folder, a timer and Markdown tables."""

import subprocess
import sys
import time
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
BYNAME = [sys.executable, "-m", "byname"]
# A child inherits its parent's peak memory, so commands are started from a small process.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


def best_time(work, repeats=3, clock=time.perf_counter):
    """The least of several timings, in seconds: noise only ever adds."""
    timings = []
    for _ in range(repeats):
        start = clock()
        work()
        timings.append(clock() - start)
    return min(timings)


def side_by_side(*works, repeats=7):
    """The best time of each, taking turns, so that a noisy moment hits them alike."""
    return list(map(min, zip(*([best_time(work, 1) for work in works] for _ in range(repeats)), strict=True)))


def cost(*command, cwd=None):
    """A command's wall-clock seconds, CPU seconds and peak memory in MB."""
    start = time.perf_counter()
    cpu, peak = map(
        float, subprocess.check_output([sys.executable, "-c", _LAUNCHER, *map(str, command)], cwd=cwd).split()
    )
    return time.perf_counter() - start, cpu, round(peak / (2**20 if sys.platform == "darwin" else 2**10))


def table(title, header, rows):
    """Print a Markdown table. Floats get three decimals."""
    print(f"\n### {title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print(
            "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )
