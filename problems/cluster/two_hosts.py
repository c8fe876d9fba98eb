"""Run ``deap-imbalance evolve`` on two hosts over ssh, and compare it with the serial run.

The hosts are two network namespaces joined by a virtual cable, with their own sshd and
throw-away keys. All of it lives in private mount and process namespaces, so the machine's
network and ssh set-up are not touched, and nothing remains however the script ends.

Needs Linux, root, util-linux, iproute2 and OpenSSH. Exits with 1 if a check fails.

    sudo "$(which python)" problems/cluster/two_hosts.py
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

ADDRESSES = {"nodea": "10.77.0.1", "nodeb": "10.77.0.2"}
NAMESPACES = ("--net", "--uts", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
EVOLVE = (str(Path(sys.executable).with_name("deap-imbalance")), "evolve", "german")
OPTIONS = ("--generations", "30", "--no-plots")
ON_BOTH = ("--scoop", "4", "--hostfile", "hosts")
SSH = ("--ssh", "ssh -F ssh_config")


def call(command: str) -> None:
    subprocess.run(command, shell=True, check=True)


def set_up_hosts() -> None:
    """Make this namespace nodea, and start nodeb with an sshd."""
    here = Path.cwd()
    call("ssh-keygen -q -t ed25519 -N '' -f host_key && ssh-keygen -q -t ed25519 -N '' -f user_key")
    files = {
        "hosts": "nodea 2\nnodeb 2",
        "etc_hosts": "127.0.0.1 localhost\n{nodea} nodea\n{nodeb} nodeb".format(**ADDRESSES),
        "known_hosts": "nodeb " + Path("host_key.pub").read_text(),
        "ssh_config": f"IdentityFile {here}/user_key\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {here}/known_hosts\nGlobalKnownHostsFile /dev/null",
        "sshd_config": f"HostKey {here}/host_key\nAuthorizedKeysFile {here}/user_key.pub\n"
        "PidFile none\nStrictModes no\nPasswordAuthentication no\nPermitUserRC no",
    }
    for name, text in files.items():
        Path(name).write_text(text + "\n")
    call("mount --bind etc_hosts /etc/hosts && mount -t tmpfs tmpfs /run && mkdir /run/sshd")
    socket.sethostname("nodea")

    nodeb = subprocess.Popen(
        ["unshare", "--net", "--uts", "sh", "-c", "hostname nodeb; echo; exec sleep infinity"],
        stdout=subprocess.PIPE,
    )
    nodeb.stdout.readline()
    on_nodeb = f"nsenter --target {nodeb.pid} --net --uts"
    call(f"ip link add nodea type veth peer name nodeb && ip link set nodeb netns {nodeb.pid}")
    for host, prefix in (("nodea", ""), ("nodeb", on_nodeb)):
        call(f"{prefix} ip address add {ADDRESSES[host]}/24 dev {host}")
        call(f"{prefix} ip link set {host} up && {prefix} ip link set lo up")
    call(f"{on_nodeb} {shutil.which('sshd') or '/usr/sbin/sshd'} -f {here}/sshd_config")
    while subprocess.run([*SSH[1].split(), "nodeb", "true"], capture_output=True).returncode:
        if time.time() > Path("hosts").stat().st_mtime + 20:
            sys.exit("nodeb's sshd does not let this user in.")
        time.sleep(0.1)


def pool_processes() -> list[psutil.Process]:
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if "deap_imbalance.parallel._scoop" in " ".join(process.info["cmdline"] or [])
    ]


@dataclass
class Run:
    """One command, and what was seen of it from outside."""

    name: str
    status: int = 0
    stderr: str = ""
    computing: dict[int, str] = field(default_factory=dict)
    listening: set[str] = field(default_factory=set)

    def observe(self) -> None:
        for process in pool_processes():
            with suppress(psutil.Error, OSError):
                # A worker loads the compiler only when it is given SVMs to fit.
                if "llvmlite" in Path(f"/proc/{process.pid}/maps").read_text():
                    at_home = Path(f"/proc/{process.pid}/ns/net").samefile("/proc/self/ns/net")
                    self.computing[process.pid] = "nodea" if at_home else "nodeb"
                links = process.net_connections()
                self.listening |= {link.laddr.ip for link in links if link.status == "LISTEN"}

    def results(self) -> dict[str, bytes]:
        files = [Path(self.name, "metrics.json"), *Path(self.name).glob("*.csv")]
        return {file.name: file.read_bytes() for file in files} if self.status == 0 else {}


def evolve(name: str, *options: str, midway: Callable[[], object] | None = None) -> Run:
    run, log = Run(name), Path(f"{name}.log")
    with log.open("w") as stderr:
        command = [*EVOLVE, *OPTIONS, "--out", name, *options]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr)
    while process.poll() is None:
        run.observe()
        if midway and "generation 0/" in log.read_text():
            midway()
            midway = None
        time.sleep(0.05)
    run.status, run.stderr = process.returncode, log.read_text()
    print(f"--- {name}: exit status {run.status}\n{run.stderr}", end="", file=sys.stderr)
    return run


def no_process_remains(seconds: float) -> bool:
    return not psutil.wait_procs(pool_processes(), timeout=seconds)[1]


def check_all() -> dict[str, bool]:
    serial = evolve("serial").results()
    if not serial:
        sys.exit("The serial run failed.")
    checks = {}
    for name, options in (("direct", ()), ("tunnel", ("--tunnel",))):
        run = evolve(name, *ON_BOTH, *SSH, *options)
        hosts = sorted(run.computing.values())
        checks[f"{name}: the serial result, byte for byte"] = run.results() == serial
        checks[f"{name}: two workers compute on each host"] = hosts == sorted([*ADDRESSES] * 2)
        checks[f"{name}: no process remains"] = no_process_remains(5)
        if name == "direct":
            checks["direct: warns that the network must be trusted"] = "trusted" in run.stderr
        else:
            checks["tunnel: listens on loopback alone"] = run.listening == {"127.0.0.1"}

    run = evolve("stranger", *ON_BOTH, SSH[0], f"{SSH[1]} -o UserKnownHostsFile=/dev/null")
    checks["unknown host key: refused"] = run.status == 1 and "Host key" in run.stderr

    # Without its address nodea falls silent, and no connection is told that it has ended.
    cut_at = []

    def cut() -> None:
        call("ip address flush dev nodea")
        cut_at.append(time.monotonic())

    run = evolve("cut", *ON_BOTH, *SSH, midway=cut)
    in_time = bool(cut_at) and time.monotonic() < cut_at[0] + 60
    checks["cable cut: goes on with two workers"] = "Going on with 2 of 4" in run.stderr
    checks["cable cut: the serial result within a minute"] = in_time and run.results() == serial
    checks["cable cut: nodeb's processes end by themselves"] = no_process_remains(60)
    return checks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    if not parser.parse_args().inside:
        with tempfile.TemporaryDirectory() as folder:
            again = [sys.executable, str(Path(__file__).resolve()), "--inside"]
            return subprocess.run(["unshare", *NAMESPACES, *again], cwd=folder).returncode
    if os.getpid() != 1:
        sys.exit("--inside is for the script's own namespaces.")
    set_up_hosts()
    checks = check_all()
    print("| Check | Holds |\n|---|---|")
    for check, holds in checks.items():
        print(f"| {check} | {'yes' if holds else 'NO'} |")
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
