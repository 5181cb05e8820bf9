"""CrowdSec replaying a log's start, with the rules as parsers, no hub and no online API."""

import json
import os
import re
import secrets
import socket
import subprocess
import tempfile
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from harness import Bench, Command, Failure, require_success
from workload import Workload

# It tries each rule on each line, so more rules get fewer lines.
LINES_TIMES_RULES = 500_000
FEWEST_LINES = 1000


@dataclass
class Replay:
    given: int
    flagged: set[int]
    seconds: float


def replay(bench: Bench, workload: Workload) -> Replay:
    """Timed from its first read to its last, which leaves out its start and its slow shutdown."""
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    config = configure(folder, workload.patterns, bench.cores)
    with workload.log.open("rb") as whole:
        lines = list(islice(whole, max(FEWEST_LINES, LINES_TIMES_RULES // len(workload.patterns))))
    text = b"".join(b"%d:%s" % numbered for numbered in enumerate(lines, 1))
    # A pipe holds the lines back until it has logged in, which takes a core for a while.
    pipe = folder / "pipe"
    os.mkfifo(pipe)
    output = folder / "output"

    command: Command = ["crowdsec", "-c", config, "-no-capi", "-dsn", f"file://{pipe}", "-type", "bench"]
    with output.open("wb") as file, bench.running(command, stdout=file, stderr=file) as process:

        def wait_for(words: bytes) -> None:
            while words not in output.read_bytes():
                if process.poll() is not None:
                    raise Failure(f"CrowdSec has exited:\n{output.read_text(errors='replace')[-2000:]}")
                time.sleep(0.01)

        wait_for(b"/watchers/login")
        time.sleep(0.3)
        started = time.perf_counter()
        pipe.write_bytes(text)
        wait_for(b"Acquisition is finished")
        seconds = time.perf_counter() - started
        wait_for(b"Bucket routine exiting")
    flagged = set(map(int, re.findall(rb"evt\.Line\.Raw = '(\d+):", output.read_bytes())))
    return Replay(len(lines), flagged, seconds)


def configure(folder: Path, patterns: list[str], cores: int) -> Path:
    def write(name: str, document: Any) -> str:
        """JSON is YAML too."""
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document, ensure_ascii=False))
        return str(path)

    # A grok succeeds only if it captures a named pattern.
    named = {f"RULE{number}": pattern for number, pattern in enumerate(patterns)}
    groks = ({"pattern": f"%{{{name}:hit}}", "apply_on": "Line.Raw"} for name in named)
    nodes = [{"grok": grok, "onsuccess": "next_stage"} for grok in groks]
    parser = {"name": "bench/rules", "onsuccess": "next_stage", "pattern_syntax": named, "nodes": nodes}
    write("parsers/s01-parse/bench.yaml", parser)
    # Only parsed lines reach a scenario. This one prints them as it turns them down, so no alert is paid for.
    scenario = {"type": "trigger", "name": "bench/print", "description": "Prints", "filter": "evt.Line.Raw == ''"}
    write("scenarios/bench.yaml", {**scenario, "debug": True})
    (folder / "patterns").mkdir()

    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    password = secrets.token_hex(16)
    credentials = write("credentials.yaml", {"url": f"http://{address}/", "login": "bench", "password": password})
    config = {
        "common": {"log_media": "stdout", "log_level": "info"},
        "config_paths": {
            "config_dir": str(folder),
            "data_dir": str(folder),
            "hub_dir": str(folder / "hub"),
            "index_path": write("hub/.index.json", {"parsers": {}, "scenarios": {}}),
            "simulation_path": write("simulation.yaml", {"simulation": False}),
        },
        "crowdsec_service": {"acquisition_path": write("acquis.yaml", {}), "parser_routines": cores},
        "db_config": {"type": "sqlite", "db_path": str(folder / "crowdsec.db"), "use_wal": True},
        "api": {
            "client": {"credentials_path": credentials},
            "server": {
                "listen_uri": address,
                "profiles_path": write("profiles.yaml", {"name": "none", "filters": ["false"]}),
            },
        },
        "prometheus": {"enabled": False},
    }
    path = write("config.yaml", config)
    # Its agent does not start without logging in to its own local API.
    register = ["cscli", "-c", path, "--error", "machines", "add", "bench", "--password", password, "-f", credentials]
    require_success(register, subprocess.run(register, check=False).returncode)
    return Path(path)
