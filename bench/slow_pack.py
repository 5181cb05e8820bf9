"""Builds slow_pack.rs, and makes the lines that keep it busy."""

import os
import shutil
import subprocess
from functools import partial
from hashlib import sha256
from pathlib import Path

from harness import CORES, Bench, Command, require_success

SOURCE = Path(__file__).with_suffix(".rs")
TRIGGERS = 64
SECONDS_A_HIT = 0.005
ENDLESS_LINE = b"spin forever\n"
# With these before it, a hit is allowed 9 ms, so the pack passes no limit.
CONTEXT = (b"all is well " * 10 + b"\n") * 50


def built(bench: Bench) -> Path:
    """It is kept between runs, since a first build takes a minute."""
    pack = bench.cache / f"slow-{sha256(SOURCE.read_bytes()).hexdigest()[:16]}.wasm"
    if pack.exists():
        return pack
    crate = bench.cache / "slow"
    os.sched_setaffinity(0, CORES)
    environment = dict(os.environ)
    if tools := environment.get("WASM_TOOLCHAIN"):
        environment["PATH"] = f"{tools}:{environment['PATH']}"

    def run(command: Command) -> None:
        ran = subprocess.run(command, cwd=bench.cache, env=environment, stdout=subprocess.DEVNULL, check=False)
        require_success(command, ran.returncode)

    bench.cache.mkdir(parents=True, exist_ok=True)
    if not crate.exists():
        run([bench.picket, "pack", "new", crate.name, "--rust"])
    shutil.copy(SOURCE, crate / "src/lib.rs")
    run([bench.picket, "pack", "build", crate, "-o", pack])
    return pack


def slow_lines(bench: Bench) -> bytes:
    """Ordinary lines, and then one on which each trigger takes `SECONDS_A_HIT` on this machine."""
    log = bench.scratch / "slow.txt"
    scan: Command = [bench.picket, "scan", "--no-builtin", "--packs", built(bench), log]

    def lines(rounds: int) -> bytes:
        return CONTEXT + b"spin for %d\n" % rounds

    def seconds(rounds: int) -> float:
        log.write_bytes(lines(rounds))
        return bench.seconds(scan)

    trial = 1_000_000
    idle, busy = (min(timer() for _ in range(3)) for timer in [partial(seconds, 0), partial(seconds, trial)])
    return lines(round(trial * TRIGGERS * SECONDS_A_HIT / (busy - idle)))
