#!/usr/bin/env python3
"""Measures a release build of Picket, and prints a Markdown table. See docs/performance.md."""

import argparse
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

sys.dont_write_bytecode = True

import following
import formats
import many_targets
import restarts
import resting
import scaling
import scanning
import workload
from harness import CORES, Bench, Failure, Figure

SSH_TARGETS = 200


@dataclass
class Part:
    measure: Callable[[Bench], Iterator[Figure]]
    about: str
    timeout: int = 120
    by_default: bool = True
    most_cores_only: bool = False


PARTS = {
    "scan": Part(scanning.beside_matchers, "scan beside ripgrep and Hyperscan"),
    "crowdsec": Part(scanning.beside_crowdsec, "scan beside CrowdSec"),
    "builtin": Part(scanning.with_builtin_packs, "scan with the built-in packs"),
    "daemon": Part(following.throughput, "the daemon's throughput"),
    "latency": Part(following.latency, "from a line to its committed incident", 60),
    "restart": Part(restarts.beside_a_busy_target, "a restart beside a slow pack and a flood", 300),
    "saves": Part(resting.saves, "memory after saves of a large pack"),
    "idle": Part(resting.idle, "the cost of idle targets", 90),
    "scaling": Part(scaling.tenfold, "time and memory on ten times the log", 300, most_cores_only=True),
    "baseline": Part(formats.beside_baseline, "scan beside the build that --baseline names", by_default=False),
    "formats": Part(formats.docker, "Docker's format beside plain lines", 180, by_default=False),
    "extremes": Part(following.extremes, "the daemon's throughput with few hits, and all hits", by_default=False),
    "loops": Part(following.loops, "latency beside a pack that loops", 300, by_default=False),
    "ssh": Part(partial(many_targets.through_sshd, count=SSH_TARGETS), "many targets over SSH", 180, by_default=False),
}


def arguments() -> argparse.Namespace:
    listing = (f"  {name:9} {part.about}{'' if part.by_default else ' (on request)'}" for name, part in PARTS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="parts:\n" + "\n".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("picket", type=Path, help="the binary")
    parser.add_argument("--only", action="extend", nargs="+", choices=PARTS, metavar="PART", help="see below")
    parser.add_argument("--cores", action="extend", nargs="+", type=int, metavar="N", help="1 and 2 by default")
    parser.add_argument("--turns", type=int, help="for each median; 3 to 9 by default, as time allows")
    parser.add_argument("--timeout", type=int, metavar="SECONDS", help="for each part, in place of its own")
    parser.add_argument(
        "--workload",
        action="extend",
        nargs="+",
        type=Path,
        metavar="DIR",
        help="folders with log.txt, patterns.txt and pack.toml; the built-in packs get the first one's log",
    )
    parser.add_argument("--lines", type=int, default=1_000_000, help="in a workload that it makes")
    parser.add_argument("--baseline", type=Path, help="another build, to compare on plain text")
    default_cache = Path(__file__).parent.parent / "target/bench"
    parser.add_argument("--cache", type=Path, default=default_cache, metavar="DIR", help="keeps the slow pack's build")
    args = parser.parse_args()

    args.cores = sorted(set(args.cores or [1, 2][: len(CORES)]))
    if args.cores[0] < 1 or args.cores[-1] > len(CORES):
        parser.error(f"--cores takes 1 to {len(CORES)} on this machine")
    if min(args.lines, *(1 if number is None else number for number in (args.turns, args.timeout))) < 1:
        parser.error("--lines, --turns and --timeout take 1 or more")
    given = [workload.Workload(folder) for folder in args.workload or []]
    files = [path for one in given for path in (one.log, one.pattern_file, one.pack)]
    for path in [args.picket, args.baseline, *files]:
        if path and not path.is_file():
            parser.error(f"{path} is not a file")
    if not args.only:
        args.only = [name for name, part in PARTS.items() if part.by_default or (name == "baseline" and args.baseline)]
    return args


def measure(name: str, bench: Bench, timeout: int) -> Iterator[Figure]:
    """A part that fails or overruns keeps the figures that it has, and the others still run."""

    def overrun(*_: object) -> None:
        raise Failure(f"it took over {timeout} s")

    signal.signal(signal.SIGALRM, overrun)
    signal.alarm(timeout)
    try:
        yield from PARTS[name].measure(bench)
    except (Failure, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        yield Figure(f"The part `{name}`", "Failed", met=False)
    finally:
        signal.alarm(0)


def cell(figure: Figure | None) -> str:
    if not figure:
        return ""
    if not figure.met:
        return f"**{figure.value}: missed**" if figure.aim else f"**{figure.value}**"
    return f"{figure.value}: met" if figure.aim else figure.value


def column_name(cores: int) -> str:
    return "1 core" if cores == 1 else f"{cores} cores"


def print_table(rows: dict[str, dict[int, Figure]], columns: list[int]) -> None:
    table = [["Measure", "Aim", *map(column_name, columns)], ["---"] * (2 + len(columns))]
    for row, figures in rows.items():
        aim = next(iter(figures.values())).aim
        table.append([row, aim, *(cell(figures.get(cores)) for cores in columns)])
    for cells in table:
        print(f"| {' | '.join(cells)} |")


def main() -> None:
    args = arguments()
    # Unwinding stops the programs that are being measured, and deletes their files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    rows: dict[str, dict[int, Figure]] = {}
    with tempfile.TemporaryDirectory(prefix="picket-bench-") as temporary:
        scratch = Path(temporary)
        workloads = [workload.Workload(folder.resolve()) for folder in args.workload or []]
        bench = Bench(
            picket=args.picket.resolve(),
            baseline=args.baseline and args.baseline.resolve(),
            workloads=workloads or [workload.make(scratch / str(n), n, args.lines) for n in (10, 100, 1000)],
            scratch=scratch,
            cache=args.cache.resolve(),
            cores=args.cores[-1],
            turns=args.turns,
        )
        try:
            for name in args.only:
                for cores in args.cores[-1:] if PARTS[name].most_cores_only else args.cores:
                    started = time.monotonic()
                    print(f"{name}, {column_name(cores)}", file=sys.stderr)
                    for figure in measure(name, replace(bench, cores=cores), args.timeout or PARTS[name].timeout):
                        rows.setdefault(figure.row, {})[cores] = figure
                        print(f"  {figure.row}: {cell(figure)}", file=sys.stderr)
                    print(f"  That took {time.monotonic() - started:.0f} s.", file=sys.stderr)
        finally:
            print_table(rows, args.cores)
    if any(not figure.met and not figure.aim for figures in rows.values() for figure in figures.values()):
        sys.exit(1)


if __name__ == "__main__":
    main()
