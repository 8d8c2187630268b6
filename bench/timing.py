"""Measures commands and prints the results."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    """A command, run in an empty folder where `input` links to its input: the peers write beside what they read."""

    label: str
    input: Path
    command: Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def measure(job: Job) -> Cost:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "input").symlink_to(job.input)
        # A child of this process would inherit its peak memory; a child of GNU time starts small.
        command = ["time", "--format=%M", "--output=peak", *job.command]
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - start
        return Cost(seconds, int(Path(folder, "peak").read_text()) / 1024)


def compare(title: str, jobs: Sequence[Job], runs: int) -> None:
    """Runs the jobs in turn, so that a change in the machine's load hits all alike. A first round warms the cache."""
    rounds = [[measure(job) for job in jobs] for _ in range(1 + runs)][1:]
    first = statistics.median(costs[0].seconds for costs in rounds)
    print(f"### {title}\n\n| Run | Median time | Against the first row | Peak RSS |\n|---|--:|--:|--:|")
    for job, costs in zip(jobs, zip(*rounds)):
        seconds = statistics.median(cost.seconds for cost in costs)
        peak = max(cost.megabytes for cost in costs)
        print(f"| {job.label} | {seconds:.3f} s | {seconds / first:.2f}x | {peak:.0f} MB |")
    print(flush=True)
