"""Run ``deap-imbalance evolve`` on two hosts over ssh, and compare it with the serial run.

    sudo "$(which python)" -m problems.cluster.two_hosts

The hosts are private namespaces of this machine, with their own sshd and throw-away keys.
Skipped without root, iproute2 or OpenSSH. Exits with 1 if a check fails.
"""

import argparse
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from ._two_nodes import ADDRESSES, Checks, call, computing, main, processes, results

EVOLVE = ("deap-imbalance", "evolve", "german", "--generations", "30", "--no-plots")
ON_BOTH = ("--scoop", "4", "--hostfile", "hosts")
SSH = ("--ssh", "ssh -F ssh_config")
POOL = "deap_imbalance.parallel"


def start_sshd(on_nodeb: str) -> None:
    here = Path.cwd()
    call("ssh-keygen -q -t ed25519 -N '' -f host_key && ssh-keygen -q -t ed25519 -N '' -f user_key")
    files = {
        "hosts": "nodea 2\nnodeb 2",
        "known_hosts": "nodeb " + Path("host_key.pub").read_text(),
        "ssh_config": f"IdentityFile {here}/user_key\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {here}/known_hosts\nGlobalKnownHostsFile /dev/null",
        "sshd_config": f"HostKey {here}/host_key\nAuthorizedKeysFile {here}/user_key.pub\n"
        "PidFile none\nStrictModes no\nPasswordAuthentication no\nPermitUserRC no",
    }
    for name, text in files.items():
        Path(name).write_text(text + "\n")
    call(f"mkdir /run/sshd && {on_nodeb} {shutil.which('sshd')} -f {here}/sshd_config")
    while subprocess.run([*SSH[1].split(), "nodeb", "true"], capture_output=True).returncode:
        if time.time() > Path("hosts").stat().st_mtime + 20:
            sys.exit("nodeb's sshd does not let this user in.")
        time.sleep(0.1)


@dataclass
class Run:
    """One command, and what was seen of it from outside."""

    status: int = 0
    stderr: str = ""
    computing: dict[int, str] = field(default_factory=dict)
    listening: set[str] = field(default_factory=set)

    def observe(self) -> None:
        self.computing |= computing()
        for process in processes(POOL):
            with suppress(psutil.Error):
                links = process.net_connections()
                self.listening |= {link.laddr.ip for link in links if link.status == "LISTEN"}


def evolve(name: str, *options: str, midway: Callable[[], object] | None = None) -> Run:
    run, log = Run(), Path(f"{name}.log")
    with log.open("w") as stderr:
        command = [*EVOLVE, "--out", name, *options]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr)
    while process.poll() is None:
        run.observe()
        if midway and "generation 0/" in log.read_text():
            midway()
            midway = None
        time.sleep(0.1)
    run.status, run.stderr = process.returncode, log.read_text()
    print(f"--- {name}: exit status {run.status}\n{run.stderr}", end="", file=sys.stderr)
    return run


def no_process_remains(seconds: float) -> bool:
    return not psutil.wait_procs(processes(POOL), timeout=seconds)[1]


def checks(on_nodeb: str) -> Checks:
    start_sshd(on_nodeb)
    evolve("serial")
    if not (serial := results("serial")):
        sys.exit("The serial run failed.")
    for name, options in (("direct", ()), ("tunnel", ("--tunnel",))):
        run = evolve(name, *ON_BOTH, *SSH, *options)
        hosts = sorted(run.computing.values())
        yield f"{name}: the serial result, byte for byte", results(name) == serial
        yield f"{name}: two workers compute on each host", hosts == sorted([*ADDRESSES] * 2)
        yield f"{name}: no process remains", no_process_remains(5)
        if name == "direct":
            yield "direct: warns that the network must be trusted", "trusted" in run.stderr
        else:
            yield "tunnel: listens on loopback alone", run.listening == {"127.0.0.1"}

    run = evolve("stranger", *ON_BOTH, SSH[0], f"{SSH[1]} -o UserKnownHostsFile=/dev/null")
    yield "unknown host key: refused", run.status == 1 and "Host key" in run.stderr

    # Without its address nodea falls silent, and no connection is told that it has ended.
    cut_at = []

    def cut() -> None:
        call("ip address flush dev nodea")
        cut_at.append(time.monotonic())

    run = evolve("cut", *ON_BOTH, *SSH, midway=cut)
    in_time = bool(cut_at) and time.monotonic() < cut_at[0] + 60
    yield "cable cut: goes on with two workers", "Going on with 2 of 4" in run.stderr
    yield "cable cut: the serial result within a minute", in_time and results("cut") == serial
    yield "cable cut: nodeb's processes end by themselves", no_process_remains(60)


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__.splitlines()[0]).parse_args()
    sys.exit(main(["ssh", "sshd"], checks))
