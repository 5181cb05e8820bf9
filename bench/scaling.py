"""Time and memory on ten copies of the log, with the built-in packs."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from daemon import Daemon
from harness import Bench, Figure, at_most, megabytes, require_success
from scanning import scan_command
from workload import count_lines

COPIES = 10
# Each size runs once, so linear time is allowed a fifth for noise.
LINEAR_TIME = 1.2 * COPIES


@dataclass
class Cost:
    seconds: float
    megabytes: float


def tenfold(bench: Bench) -> Iterator[Figure]:
    longer = bench.scratch / "longer.txt"
    with longer.open("wb") as file:
        for _ in range(COPIES):
            with bench.log.open("rb") as part:
                shutil.copyfileobj(part, file, 1 << 20)
    # The first start may compile the packs.
    scan(bench, Path(os.devnull))
    try:
        for name, measure in [("`scan --json`", scan), ("The daemon", follow)]:
            once = measure(bench, bench.log)
            tenfold = measure(bench, longer)
            row = f"{name}, on {COPIES} times the log"
            detail = f"{tenfold.seconds:.1f} s to {once.seconds:.2f}"
            yield at_most(f"{row}: time", tenfold.seconds / once.seconds, LINEAR_TIME, " times", detail)
            detail = f"{tenfold.megabytes:.0f} MB to {once.megabytes:.0f}"
            yield at_most(f"{row}: peak memory", tenfold.megabytes / once.megabytes, COPIES, " times", detail)
    finally:
        longer.unlink()


def scan(bench: Bench, log: Path) -> Cost:
    command = scan_command(bench.picket, log, None)
    peak = 0.0
    started = time.perf_counter()
    with bench.running(command, stdout=subprocess.DEVNULL) as process:
        # The peak that `wait4` gives would include this program's own, from before the `exec`.
        while process.poll() is None:
            peak = max(peak, megabytes(process.pid, "VmHWM"))
            time.sleep(0.005)
        require_success(command, process.returncode)
    return Cost(time.perf_counter() - started, peak)


def follow(bench: Bench, log: Path) -> Cost:
    lines = count_lines(log)
    with Daemon(bench) as daemon:
        return Cost(daemon.seconds_to_commit(log, lines), daemon.memory("VmHWM"))
