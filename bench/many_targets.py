"""One daemon following many targets through a real sshd on loopback."""

import getpass
import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from daemon import Daemon, endless_lines, ticks
from harness import Bench, Figure

SECONDS = 30
LINES_A_SECOND = 50
WRITES_A_SECOND = 10


def through_sshd(bench: Bench, count: int) -> Iterator[Figure]:
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    lines = endless_lines(bench.log)
    with ExitStack() as stack:
        login = stack.enter_context(sshd(folder))
        files = [stack.enter_context((folder / f"{n}.log").open("ab", buffering=0)) for n in range(count)]
        for file in files:
            file.write(next(lines))
        targets = (f'[[target]]\nname = "t{n}"\nlog = [{{ path = "{folder}/{n}.log" }}]\n{login}' for n in range(count))
        daemon = stack.enter_context(Daemon(bench, "".join(targets)))
        daemon_before, machine_before = daemon.processor_seconds(), busy_seconds()
        for _ in ticks(WRITES_A_SECOND, SECONDS):
            for file in files:
                file.write(b"".join(islice(lines, LINES_A_SECOND // WRITES_A_SECOND)))
        written = time.perf_counter()
        ours, all_busy = daemon.processor_seconds() - daemon_before, busy_seconds() - machine_before
        daemon.wait_for_lines(count * LINES_A_SECOND * SECONDS)
        behind = time.perf_counter() - written
        row = f"{count:,} targets over SSH"
        yield Figure(f"{row}: caught up after", f"{behind:.1f} s")
        yield Figure(f"{row}: peak memory", f"{daemon.memory('VmHWM'):.0f} MB")
        yield Figure(f"{row}: cores", f"{ours / SECONDS:.2f} (sshd and the rest {(all_busy - ours) / SECONDS:.2f})")
        yield Figure(f"{row}: descriptors", str(len(os.listdir(f"/proc/{daemon.process.pid}/fd"))))


def busy_seconds() -> float:
    """Of the whole machine."""
    user, nice, system, _idle, _waiting, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")


@contextmanager
def sshd(folder: Path) -> Iterator[str]:
    """Gives the table with which a target reaches it."""
    for key in ["host", "user"]:
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        f"SetEnv HOME={folder}\nPidFile none\nStrictModes no\nPasswordAuthentication no\n"
        "MaxStartups 2000\nSubsystem sftp internal-sftp\n"
    )
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    server = subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", folder / "sshd_config", "-E", folder / "sshd.log"])
    try:
        yield (
            f'[target.ssh]\naddress = "127.0.0.1:{port}"\nuser = "{getpass.getuser()}"\n'
            f'key = "{folder}/user"\nknown_hosts = "{folder}/known_hosts"\n'
        )
    finally:
        server.terminate()
        server.wait()
