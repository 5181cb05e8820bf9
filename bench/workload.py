"""Makes a log of invented messages, and rules for the one line in a hundred that is rare."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

WORDS = """
account backlog batch bucket buffer cache channel chunk client cluster commit cursor device
digest entry filter frame handle index journal ledger lease listener member message mirror
packet partition payload player queue quorum record region replica request resource route
segment session shard signal snapshot socket stream table tenant ticket token vehicle worker
accepted added checked closed copied drained flushed joined loaded moved opened queued renewed
scheduled sealed sent started stored synced after before for from in of on to with without
""".split()
COMMON_MESSAGES = 400
HIT_RATE = 0.01


@dataclass(frozen=True)
class Workload:
    folder: Path

    @property
    def log(self) -> Path:
        return self.folder / "log.txt"

    @property
    def pack(self) -> Path:
        return self.folder / "pack.toml"

    @property
    def pattern_file(self) -> Path:
        return self.folder / "patterns.txt"

    @property
    def patterns(self) -> list[str]:
        return self.pattern_file.read_text().splitlines()


def message(chance: random.Random) -> list[str]:
    """The fixed parts, between which values go."""
    parts = range(chance.randint(1, 3))
    return [" ".join(chance.choices(WORDS, k=chance.randint(4, 6))) for _ in parts]


def pattern_for(parts: list[str]) -> str:
    return " (.+?) ".join(parts)


def pack_of(patterns: list[str], version: int = 1) -> str:
    rules = (
        f'[[rule]]\nid = "r{n}"\npattern = {json.dumps(pattern)}\nsummary = "rule {n}"\n'
        for n, pattern in enumerate(patterns)
    )
    return f'[pack]\nname = "bench"\nversion = "{version}"\n' + "".join(rules)


def count_lines(log: Path) -> int:
    with log.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))


def make(folder: Path, rules: int, lines: int) -> Workload:
    chance = random.Random(1)
    common = [message(chance) for _ in range(COMMON_MESSAGES)]
    rare = [message(chance) for _ in range(rules)]
    folder.mkdir()
    workload = Workload(folder)
    with workload.log.open("w") as log:
        for number in range(lines):
            parts = chance.choice(rare if chance.random() < HIT_RATE else common)
            text = f" {chance.getrandbits(32):x} ".join(parts)
            second, millisecond = divmod(number, 1000)
            time = f"{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}.{millisecond:03}"
            log.write(f"2026-01-01T{time}Z INFO [node-{chance.randrange(64)}.internal] app[4242]: {text}\n")

    patterns = [pattern_for(parts) for parts in rare]
    workload.pattern_file.write_text("".join(f"{pattern}\n" for pattern in patterns))
    workload.pack.write_text(pack_of(patterns))
    return workload
