"""ripgrep and Hyperscan, each set up to do its best. Both search one file on one thread."""

import re
import subprocess
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path

from harness import Bench, Command, Failure
from workload import Workload

UNIT_RULES = 1000


def ripgrep(workload: Workload, flag: str) -> Command:
    return ["rg", "--no-config", "--dfa-size-limit", "1G", flag, "-f", workload.pattern_file, workload.log]


def ripgrep_lines(bench: Bench, workload: Workload) -> set[int]:
    return {int(line.split(b":", 1)[0]) for line in bench.output(ripgrep(workload, "--line-number"))}


def ripgrep_timer(bench: Bench, workload: Workload) -> Callable[[], float]:
    return partial(bench.seconds, ripgrep(workload, "--count"))


def unit_timer(bench: Bench) -> Callable[[], float]:
    """For R, in which aims are given so that they hold on any machine."""
    for workload in bench.workloads:
        if len(workload.patterns) == UNIT_RULES:
            return ripgrep_timer(bench, workload)
    raise Failure(f"R needs a workload of {UNIT_RULES:,} rules")


class Hyperscan:
    def __init__(self, bench: Bench, workload: Workload) -> None:
        program = bench.scratch / "hyperscan"
        if not program.exists():
            build: Command = ["cc", "-O2", "-o", program, Path(__file__).with_name("hyperscan.c"), "-lhs"]
            if subprocess.run(build, check=False).returncode != 0:
                raise Failure("hyperscan.c does not build; install libhyperscan-dev or libvectorscan-dev")
        # Hyperscan reports every end of a match. One character flags the same lines as a closing wildcard.
        patterns = "".join(re.sub(r"(?<!\\)\(\.\+\?\)$", ".", pattern) + "\n" for pattern in workload.patterns)
        database = bench.scratch / f"{sha256(patterns.encode()).hexdigest()}.hyperscan"
        if not database.exists():
            source = database.with_suffix(".txt")
            source.write_text(patterns)
            bench.seconds([program, "compile", source, database])
        self.scan = partial(bench.output, [program, "scan", database, workload.log])

    def seconds(self) -> float:
        """Without compiling the patterns, reading the file or finding the lines."""
        return float(self.scan()[0])

    def lines(self) -> set[int]:
        return set(map(int, self.scan()[1:]))
