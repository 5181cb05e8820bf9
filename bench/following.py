"""The daemon on a local file, with the built-in packs and retention on."""

import random
import re
import shutil
import time
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

import peers
import slow_pack
from daemon import Daemon, endless_lines, ticks
from harness import Bench, Failure, Figure, at_most
from scanning import flagged_lines
from workload import count_lines

ORDER_RULE = "[[rule]]\nid = 'late'\npattern = 'order (?<order>\\d+) is late'\nsummary = 'Order {order} is late'\n"
MARK_RULE = "[[rule]]\nid = 'mark'\npattern = '^mark (?<n>\\d+)'\nsummary = 'mark'\nkey = '{n}'\n"
LATENCY_SECONDS = 10


def seconds_to_commit(bench: Bench, log: Path, rules: str = "") -> float:
    lines = count_lines(log)
    with Daemon(bench, rules=rules) as daemon:
        return daemon.seconds_to_commit(log, lines)


def throughput(bench: Bench) -> Iterator[Figure]:
    ours, unit = bench.medians(partial(seconds_to_commit, bench, bench.log), peers.unit_timer(bench))
    detail = f"{count_lines(bench.log) / ours:,.0f} lines a second; R is {unit:.2f} s"
    yield at_most("The daemon, built-in packs", ours / unit, 0.8, " R", detail)


def extremes(bench: Bench) -> Iterator[Figure]:
    """Throughput with few findings, and with nothing else."""
    late = bench.scratch / "late.txt"
    late.write_bytes(b"".join(b"2026-01-01T10:00:00Z shop[42]: order %d is late\n" % n for n in range(500_000)))
    for name, log, rules in [("thinned lines", thinned(bench), ""), ("lines that all hit one rule", late, ORDER_RULE)]:
        rate = count_lines(log) / seconds_to_commit(bench, log, rules)
        yield Figure(f"The daemon, on {name}", f"{rate:,.0f} lines a second")


def thinned(bench: Bench) -> Path:
    """The log with as many lines, of which the built-in packs flag at most one in a hundred."""
    path = bench.scratch / "thinned.txt"
    if path.exists():
        return path
    lines = bench.log.read_bytes().split(b"\n")[:-1]
    flagged = flagged_lines(bench, [bench.picket, "scan", "--json", bench.log])
    ordinary = cycle(line for number, line in enumerate(lines, 1) if number not in flagged)
    dropped = flagged - set(random.Random(1).sample(sorted(flagged), min(len(flagged), len(lines) // 100)))
    kept = (next(ordinary) if number in dropped else line for number, line in enumerate(lines, 1))
    path.write_bytes(b"".join(line + b"\n" for line in kept))
    return path


def latency(bench: Bench) -> Iterator[Figure]:
    yield latency_among(bench, bench.log, "p99 from line to committed incident", aim=5)


def loops(bench: Bench) -> Iterator[Figure]:
    yield latency_among(bench, thinned(bench), "p99 among thinned lines", aim=10)
    for percent in (1, 90):
        row = f"p99 among thinned lines, with a pack that loops on {percent}%"
        yield latency_among(bench, thinned(bench), row, aim=100, looping_percent=percent)


def latency_among(bench: Bench, log: Path, row: str, aim: float, looping_percent: int = 0) -> Figure:
    """From just before a line is written until its incident is committed, at 10,000 lines a second."""
    daemon = Daemon(bench, rules=MARK_RULE)
    lines = endless_lines(log)
    written: list[float] = []
    if looping_percent:
        shutil.copy(slow_pack.built(bench), daemon.packs)
    with daemon, daemon.log.open("ab", buffering=0) as file:
        for tick in ticks(1000, LATENCY_SECONDS):
            burst = list(islice(lines, 10))
            if tick > 2000 and (looping_percent == 90 or (looping_percent and tick % 10 == 5)):
                count = min(looping_percent, 9)
                burst[-count:] = [slow_pack.ENDLESS_LINE] * count
            # The first second is left out, as regexes are compiled on first use.
            if tick >= 1000 and tick % 10 == 0:
                burst[0] = b"mark %d\n" % len(written)
                written.append(time.time())
            file.write(b"".join(burst))
        daemon.wait_for_lines(10_000 * LATENCY_SECONDS)
        delays = [1000 * (at - written[mark]) for mark, at in committed_marks(daemon).items()]
        faults = sum(pack["faults"] for pack in daemon.get("status")["packs"])
    if len(delays) != len(written) or bool(faults) != bool(looping_percent):
        raise Failure(f"{len(delays)} of {len(written)} marks were found, with {faults} faults")
    detail = f"median {median(delays):.1f}, worst {max(delays):.0f}"
    return at_most(row, quantiles(delays, n=100)[98], aim, " ms", detail)


def committed_marks(daemon: Daemon) -> dict[int, float]:
    """The daemon logs an incident once it is committed."""
    logged = re.findall(r"^(\S+) .* incident (\d+), bench/mark$", daemon.errors.read_text(), re.MULTILINE)
    return {int(daemon.get(f"incidents/{id}")["key"]): datetime.fromisoformat(at).timestamp() for at, id in logged}
