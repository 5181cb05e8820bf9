"""A daemon to measure, in a folder of its own."""

import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from typing import Any, Self
from urllib.request import ProxyHandler, Request, build_opener

from harness import Bench, Failure, megabytes

LOCAL_TARGET = '[[target]]\nname = "bench"\nlog = [{ path = "app.log" }]\n'
# Building one loads the system's certificates, which would take a core from the daemon at each poll.
OPENER = build_opener(ProxyHandler({}))


class Daemon:
    def __init__(self, bench: Bench, targets: str = LOCAL_TARGET, rules: str = "") -> None:
        self.bench = bench
        self.folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        self.log = self.folder / "app.log"
        self.packs = self.folder / "packs"
        self.errors = self.folder / "errors"
        self.log.touch()
        self.packs.mkdir()
        if rules:
            (self.packs / "bench.toml").write_text(f'[pack]\nname = "bench"\nversion = "1"\n{rules}')
        (self.folder / "config.toml").write_text(f'state_dir = "state"\nlisten = "127.0.0.1:0"\n{targets}')

    def __enter__(self) -> Self:
        with ExitStack() as stack, self.errors.open("wb") as errors:
            stack.callback(shutil.rmtree, self.folder)
            command = [str(self.bench.picket), "run", "--config", str(self.folder / "config.toml")]
            self.process = stack.enter_context(self.bench.running(command, stderr=errors))
            self.wait_until(lambda: "listening on" in self.errors.read_text())
            self.wait_until(lambda: (status := self.get("status"))["ready"] and not status["loading"])
            if refused := self.get("status")["errors"]:
                raise Failure(f"the daemon refuses a file: {refused}")
            self.cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    def get(self, route: str) -> Any:
        address, token = ((self.folder / "state" / name).read_text().strip() for name in ["address", "token"])
        request = Request(f"http://{address}/api/v1/{route}", headers={"Authorization": f"Bearer {token}"})
        with OPENER.open(request) as answer:
            return json.load(answer)

    def pack(self, name: str) -> dict[str, Any]:
        """Its status, which is empty until it has loaded."""
        return next((pack for pack in self.get("status")["packs"] if pack["name"] == name), {})

    def lines(self) -> int:
        """Those that are diagnosed and committed."""
        return sum(source["lines"] for source in self.get("status")["sources"])

    def wait_for_lines(self, count: int) -> None:
        self.wait_until(lambda: self.lines() >= count)
        if self.lines() != count:
            raise Failure(f"the daemon counts {self.lines():,} lines of {count:,}")

    def wait_until(self, condition: Callable[[], bool]) -> None:
        """The part's own timeout ends a wait that is in vain."""
        while not condition():
            if self.process.poll() is not None:
                raise Failure(f"the daemon has exited:\n{self.errors.read_text()[-2000:]}")
            time.sleep(0.02)

    def seconds_to_commit(self, log: Path, lines: int) -> float:
        """From the first byte of a whole log being appended to its own."""
        with log.open("rb") as source, self.log.open("ab", buffering=0) as file:
            started = time.perf_counter()
            shutil.copyfileobj(source, file, 1 << 20)
        self.wait_for_lines(lines)
        return time.perf_counter() - started

    def memory(self, key: str = "VmRSS") -> float:
        return megabytes(self.process.pid, key)

    def processor_seconds(self) -> float:
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def endless_lines(log: Path) -> Iterator[bytes]:
    with log.open("rb") as file:
        return cycle(file.readlines(20_000_000))


def ticks(per_second: int, seconds: int) -> Iterator[int]:
    started = time.monotonic()
    for tick in range(per_second * seconds):
        time.sleep(max(0, started + tick / per_second - time.monotonic()))
        yield tick
    if (taken := time.monotonic() - started) > 1.05 * seconds:
        raise Failure(f"the load was too light: {seconds} s of it took {taken:.1f} s to write")
