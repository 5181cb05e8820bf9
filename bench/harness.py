"""What the parts of the speed benchmark share: their settings, their results and their clocks."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import IO

from workload import Workload

CORES = sorted(os.sched_getaffinity(0))
FEWEST_TURNS = 3
MOST_TURNS = 9
# Quick commands are the noisiest, so they get more turns.
SECONDS_FOR_MORE_TURNS = 4

Command = Sequence[str | Path]
Stream = IO[bytes] | int | None


class Failure(Exception):
    """A part cannot give a figure that is to be trusted."""


@dataclass
class Figure:
    row: str
    value: str
    aim: str = ""
    met: bool = True


def at_most(row: str, value: float, aim: float | None, unit: str = "", detail: str = "") -> Figure:
    text = f"{value:.2f}{unit} ({detail})" if detail else f"{value:.2f}{unit}"
    return Figure(row, text) if aim is None else Figure(row, text, f"{aim:g}{unit}", value <= aim)


@dataclass
class Bench:
    picket: Path
    baseline: Path | None
    workloads: list[Workload]
    scratch: Path
    cache: Path
    cores: int
    turns: int | None

    @property
    def log(self) -> Path:
        """For the built-in packs."""
        return self.workloads[0].log

    @contextmanager
    def running(
        self, command: Command, stdout: Stream = None, stderr: Stream = None
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """Starts it on its cores, and keeps this program to the others if there are any."""
        # A child inherits the cores, so it sees the right number from its first instruction.
        os.sched_setaffinity(0, CORES[: self.cores])
        try:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr)
        except FileNotFoundError:
            raise Failure(f"{command[0]} is not installed, or not on the PATH") from None
        finally:
            os.sched_setaffinity(0, CORES[self.cores :] or CORES)
        with process:
            try:
                yield process
            finally:
                process.kill()

    def seconds(self, command: Command) -> float:
        """For the whole process, which writes to a file."""
        with (self.scratch / "output").open("wb") as file:
            started = time.perf_counter()
            with self.running(command, stdout=file) as process:
                require_success(command, process.wait())
                return time.perf_counter() - started

    def output(self, command: Command) -> list[bytes]:
        self.seconds(command)
        return (self.scratch / "output").read_bytes().split(b"\n")[:-1]

    def medians(self, *timers: Callable[[], float]) -> list[float]:
        """They take turns, so that a change in the machine's load meets them all."""
        deadline = time.monotonic() + SECONDS_FOR_MORE_TURNS
        turns: list[list[float]] = []
        while len(turns) < (self.turns or (MOST_TURNS if time.monotonic() < deadline else FEWEST_TURNS)):
            turns.append([timer() for timer in timers])
        return [median(times) for times in zip(*turns)]


def require_success(command: Command, status: int) -> None:
    if status != 0:
        raise Failure(f"{command[0]} exited with {status}")


def require_same_lines(other: str, ours: set[int], theirs: set[int]) -> None:
    if ours != theirs or not ours:
        raise Failure(f"Picket flags {len(ours)} lines and {other} {len(theirs)}: see {sorted(ours ^ theirs)[:9]}")


def megabytes(pid: int, key: str) -> float:
    """`VmRSS` is the memory in use, and `VmHWM` its peak. A process that has exited has neither."""
    _, found, rest = Path(f"/proc/{pid}/status").read_text().partition(f"{key}:")
    return int(rest.split()[0]) / 1024 if found else 0
