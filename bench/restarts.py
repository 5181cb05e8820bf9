"""How long a FiveM resource waits for its restart, while another target keeps the daemon busy."""

import json
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from math import inf
from pathlib import Path
from queue import Empty, SimpleQueue
from socketserver import BaseRequestHandler, UDPServer
from statistics import median
from threading import Thread

import slow_pack
from daemon import LOCAL_TARGET, Daemon
from harness import Bench, Figure

TURNS = 4
PATIENCE_SECONDS = 5
# Picket asks the game port under four times a second, and a turn must not wait for the last one's questions.
SECONDS_BETWEEN_TURNS = 0.6
# Each turn adds several seconds of work for the other target, so that it never catches up.
FLOOD_LINES = 3_000_000
SLOW_LINES = 20
PACKET_HEADER = b"\xff" * 4


@dataclass
class Game:
    config: str
    restarts: SimpleQueue[float]


def beside_a_busy_target(bench: Bench) -> Iterator[Figure]:
    pack = slow_pack.built(bench)
    quiet, _ = delays(bench, b"")
    yield Figure("A restart, when quiet", describe(quiet))

    def compared(beside: str, busy: list[float], faults: int) -> Figure:
        ratio = max(busy) / max(quiet)
        value = f"{ratio:.2f} ({describe(busy)})" if max(busy + quiet) < inf else describe(busy)
        if faults:
            value += f", but with {faults} faults"
        return Figure(f"Its worst beside {beside}, over the quiet worst", value, "2", 0 < ratio <= 2 and not faults)

    yield compared("a slow pack", *delays(bench, slow_pack.slow_lines(bench) * SLOW_LINES, pack))
    yield compared("a flood", *delays(bench, b"error: x\n" * FLOOD_LINES))


def describe(seconds: list[float]) -> str:
    if max(seconds) == inf:
        return f"over {PATIENCE_SECONDS} s"
    return f"median {median(seconds) * 1000:.0f} ms, worst {max(seconds) * 1000:.0f} ms"


def delays(bench: Bench, load: bytes, pack: Path | None = None) -> tuple[list[float], int]:
    """From the line that says a resource failed until RCON gets `ensure`, and the count of packs' faults."""
    seconds: list[float] = []
    with game_server() as game:
        daemon = Daemon(bench, LOCAL_TARGET + game.config)
        console = daemon.folder / "console.log"
        console.touch()
        if pack:
            shutil.copy(pack, daemon.packs)
        with daemon, daemon.log.open("ab", buffering=0) as busy, console.open("ab", buffering=0) as file:

            def restart(resource: str) -> float:
                started = time.perf_counter()
                file.write(f"[ citizen-server-impl] Couldn't start resource {resource}.\n".encode())
                try:
                    restarted = game.restarts.get(timeout=PATIENCE_SECONDS)
                except Empty:
                    return inf
                file.write(f"[           resources] Started resource {resource}\n".encode())
                return restarted - started

            # This one is left out, as regexes are compiled on first use.
            restart("first")
            time.sleep(SECONDS_BETWEEN_TURNS)
            while len(seconds) < (bench.turns or TURNS) and inf not in seconds:
                busy.write(load)
                # Only a short while is given, so that a daemon which takes long to notice the load is caught.
                time.sleep(0.05)
                seconds.append(restart(f"shop{len(seconds)}"))
                time.sleep(SECONDS_BETWEEN_TURNS)
            return seconds, sum(status["faults"] for status in daemon.get("status")["packs"])


@contextmanager
def game_server() -> Iterator[Game]:
    """As much of FXServer as a restart needs."""
    running = ["hardcap"]
    restarts: SimpleQueue[float] = SimpleQueue()

    class GamePort(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            info = {"server": "FXServer-master v1.0.0.12913 linux", "resources": running, "vars": {}, "version": 1}
            document = {"/info.json": info, "/players.json": []}.get(self.path)
            self.send_response(404 if document is None else 200)
            self.end_headers()
            self.wfile.write(json.dumps(document).encode())

        def log_message(self, format: str, *_: object) -> None:
            pass

    class Rcon(BaseRequestHandler):
        def handle(self) -> None:
            packet: bytes
            reply: socket.socket
            packet, reply = self.request
            answer = "print "
            match packet.removeprefix(PACKET_HEADER).decode().split():
                case ["getinfo", challenge]:
                    answer = f"infoResponse\n\\sv_maxclients\\48\\clients\\0\\challenge\\{challenge}"
                case ["rcon", _, "ensure", resource]:
                    restarts.put(time.perf_counter())
                    running.append(resource)
                    answer += f"Started resource {resource}\n"
            reply.sendto(PACKET_HEADER + answer.encode(), self.client_address)

    anywhere = ("127.0.0.1", 0)
    with serving(HTTPServer(anywhere, GamePort)) as game_port, serving(UDPServer(anywhere, Rcon)) as rcon:
        config = (
            '[[target]]\nname = "game"\nlog = [{ path = "console.log" }]\nsafety = { target_tries = 100 }\n'
            f'game = {{ address = "{game_port}" }}\nrcon = {{ address = "{rcon}", password = "bench-password" }}\n'
        )
        yield Game(config, restarts)


@contextmanager
def serving(server: HTTPServer | UDPServer) -> Iterator[str]:
    with server:
        Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
