"""The same lines bare and in Docker's json-file format, and the bare ones under another build."""

import json
import os
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from harness import Bench, Failure, Figure, require_same_lines
from scanning import flagged_lines, scan_command
from workload import Workload

BEFORE_TEXT = '{"log":'
AFTER_TEXT = ',"stream":"stdout","time":"2026-01-01T00:00:00.123456789Z"}\n'


def cases(bench: Bench) -> Iterator[tuple[str, Path, Workload | None]]:
    for workload in bench.workloads:
        yield f"{len(workload.patterns):,} rules", workload.log, workload
    yield "built-in packs", bench.log, None


def beside_baseline(bench: Bench) -> Iterator[Figure]:
    if not bench.baseline:
        raise Failure("name the other build with --baseline")
    builds = [bench.picket, bench.baseline]
    for name, log, workload in cases(bench):
        for build in builds:
            # The first start may compile the packs.
            bench.seconds(scan_command(build, Path(os.devnull), workload))
        ours, theirs = bench.medians(*(partial(bench.seconds, scan_command(build, log, workload)) for build in builds))
        value = f"{ours / theirs - 1:+.1%} ({ours:.3f} s to {theirs:.3f})"
        yield Figure(f"`scan`, {name}, beside the baseline", value)


def docker(bench: Bench) -> Iterator[Figure]:
    for name, log, workload in cases(bench):
        wrapped = as_docker(log, bench.scratch)
        commands = [scan_command(bench.picket, path, workload) for path in (log, wrapped)]
        if workload:
            require_same_lines("in Docker's format", *(flagged_lines(bench, command) for command in commands))
        plain, enveloped = bench.medians(*(partial(bench.seconds, command) for command in commands))
        rate = plain / enveloped
        in_bytes = rate * wrapped.stat().st_size / log.stat().st_size
        value = f"{rate:.2f} ({enveloped:.3f} s to {plain:.3f}; {in_bytes:.2f} in bytes)"
        yield Figure(f"`scan`, {name}: Docker's rate in lines, over the plain rate", value, "0.5 or more", rate >= 0.5)


@cache
def as_docker(log: Path, scratch: Path) -> Path:
    wrapped = scratch / f"docker-{abs(hash(log))}.txt"
    with log.open(newline="\n", errors="replace") as source, wrapped.open("w") as file:
        while lines := source.readlines(1 << 20):
            # One call encodes many lines. It escapes their own newlines, so a bare one can part them.
            text = json.dumps(lines, ensure_ascii=False, separators=("\n", ":"))[1:-1]
            # Go's encoder also escapes the characters of HTML.
            for character in "<>&":
                text = text.replace(character, f"\\u{ord(character):04x}")
            file.write(BEFORE_TEXT + text.replace("\n", AFTER_TEXT + BEFORE_TEXT) + AFTER_TEXT)
    return wrapped
