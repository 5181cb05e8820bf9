"""What the daemon costs while no line arrives."""

import random
import time
from collections.abc import Iterator

import workload
from daemon import Daemon
from harness import Bench, Failure, Figure, at_most

SETTLING_SECONDS = 2
# A log counts as idle once it has been quiet for ten seconds.
QUIET_SECONDS = 12
IDLE_SECONDS = 30
IDLE_TARGETS = 1000
SAVES = 10
SAVED_RULES = 5000
# An allocator keeps some of what is freed, so "flat" allows this much.
FLAT = 1.25


def idle(bench: Bench) -> Iterator[Figure]:
    names = [f"t{n}" for n in range(IDLE_TARGETS)]
    many = Daemon(bench, "".join(f'[[target]]\nname = "{name}"\nlog = [{{ path = "{name}/log" }}]\n' for name in names))
    for name in names:
        (many.folder / name).mkdir()
        (many.folder / name / "log").write_text("ready\n")
    with many, Daemon(bench) as one:
        time.sleep(QUIET_SECONDS)
        before = [daemon.processor_seconds() for daemon in (many, one)]
        time.sleep(IDLE_SECONDS)
        share_of_many, share_of_one = (
            100 * (daemon.processor_seconds() - earlier) / IDLE_SECONDS for daemon, earlier in zip((many, one), before)
        )
        memory = many.memory()
        if unread := [source for source in many.get("status")["sources"] if source["state"] != "reading"]:
            raise Failure(f"{len(unread)} logs are not being read, such as {unread[0]}")
        yield at_most(f"{IDLE_TARGETS:,} idle local targets, of a core", share_of_many, 5, "%", f"{memory:.0f} MB")
        yield at_most("One idle local target", share_of_one, None, "%", f"{one.memory():.0f} MB")


def saves(bench: Bench) -> Iterator[Figure]:
    """Each save changes every pattern, and each rule then gets a hit, as regexes are compiled on first use."""
    daemon = Daemon(bench)

    def messages(version: int) -> list[list[str]]:
        chance = random.Random(version)
        return [workload.message(chance) for _ in range(SAVED_RULES)]

    def save(version: int) -> None:
        patterns = [workload.pattern_for(parts) for parts in messages(version)]
        draft = daemon.folder / "draft"
        draft.write_text(workload.pack_of(patterns, version))
        draft.replace(daemon.packs / "bench.toml")

    def use(version: int) -> None:
        daemon.wait_until(lambda: daemon.pack("bench").get("version") == str(version))
        with daemon.log.open("a") as file:
            file.writelines(" 7 ".join(parts) + "\n" for parts in messages(version))
        daemon.wait_for_lines((version + 1) * SAVED_RULES)

    save(0)
    with daemon:
        use(0)
        time.sleep(SETTLING_SECONDS)
        first = daemon.memory()
        series: list[float] = []
        for version in range(1, SAVES + 1):
            save(version)
            use(version)
            series.append(daemon.memory())
        time.sleep(SETTLING_SECONDS)
        last = daemon.memory()
    detail = f"{first:.0f} MB, {series[SAVES // 2 - 1]:.0f} halfway, then {last:.0f}"
    row = f"Memory after {SAVES} saves of a {SAVED_RULES:,}-rule pack, over that before"
    yield at_most(row, last / first, FLAT, detail=detail)
