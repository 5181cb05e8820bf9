"""`picket scan`, beside its peers."""

import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import crowdsec
import peers
from harness import Bench, Command, Figure, at_most, require_same_lines
from workload import Workload, count_lines

# By the number of rules.
SHARE_OF_RIPGREP = {10: 2, 100: 0.25, 1000: 0.12}
SHARE_OF_HYPERSCAN = {10: 2, 100: 0.8, 1000: 0.85}


def scan_command(picket: Path, log: Path, workload: Workload | None) -> Command:
    """With the workload's rules, or else the built-in packs."""
    packs: Command = ["--no-builtin", "--packs", workload.pack] if workload else []
    return [picket, "scan", "--json", log, *packs]


def flagged_lines(bench: Bench, scan: Command) -> set[int]:
    return {json.loads(finding)["line"] for finding in bench.output(scan)}


def beside_matchers(bench: Bench) -> Iterator[Figure]:
    for workload in bench.workloads:
        scan = scan_command(bench.picket, workload.log, workload)
        hyperscan = peers.Hyperscan(bench, workload)
        # These runs also warm the caches.
        flagged = flagged_lines(bench, scan)
        require_same_lines("ripgrep", flagged, peers.ripgrep_lines(bench, workload))
        require_same_lines("Hyperscan", flagged, hyperscan.lines())

        ripgrep = peers.ripgrep_timer(bench, workload)
        ours, *theirs = bench.medians(partial(bench.seconds, scan), ripgrep, hyperscan.seconds)
        rules = len(workload.patterns)
        names = ["ripgrep's time", "Hyperscan's scan alone"]
        for name, seconds, aims in zip(names, theirs, [SHARE_OF_RIPGREP, SHARE_OF_HYPERSCAN]):
            detail = f"{ours:.3f} s to {seconds:.3f}"
            yield at_most(f"`scan`, {rules:,} rules, over {name}", ours / seconds, aims.get(rules), detail=detail)


def beside_crowdsec(bench: Bench) -> Iterator[Figure]:
    for workload in bench.workloads:
        scan = scan_command(bench.picket, workload.log, workload)
        flagged = flagged_lines(bench, scan)
        ours = bench.seconds(scan)
        replay = crowdsec.replay(bench, workload)
        require_same_lines("CrowdSec", {line for line in flagged if line <= replay.given}, replay.flagged)
        theirs = replay.seconds * count_lines(workload.log) / replay.given
        value = f"{ours / theirs:.2g} ({ours:.3f} s to {theirs:,.1f}, scaled from {replay.given:,} lines)"
        yield Figure(f"`scan`, {len(workload.patterns):,} rules, over CrowdSec's time", value)


def with_builtin_packs(bench: Bench) -> Iterator[Figure]:
    commands: dict[str, Command] = {
        "`scan --json`": [bench.picket, "scan", "--json", bench.log],
        "`scan` as text": [bench.picket, "scan", bench.log],
    }
    # The first start may compile the packs.
    start = min(bench.seconds([bench.picket, "scan", os.devnull]) for _ in range(4))
    lines = count_lines(bench.log)
    timers = [partial(bench.seconds, command) for command in commands.values()]
    unit, *ours = bench.medians(peers.unit_timer(bench), *timers)
    for name, seconds in zip(commands, ours):
        detail = f"{lines / seconds:,.0f} lines a second; R is {unit:.2f} s"
        yield at_most(f"{name}, built-in packs", seconds / unit, 0.6, " R", detail)
    yield Figure("`scan` of an empty log, built-in packs", f"{start * 1000:.0f} ms")
