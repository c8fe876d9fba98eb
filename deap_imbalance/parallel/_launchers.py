"""Ways to reach a host, and the one process there that keeps its workers."""

import os
import re
import secrets
import shlex
import shutil
import socket
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import NamedTuple

from ._hosts import Host
from ._processes import Child, Parent, python_command, worker_variables
from ._workers import Loss

_KEEP = "_launchers:keep"
_GRACE_SECONDS, _LINGER_SECONDS = 2.0, 10.0
# With these, ssh never prompts, and gives up on a silent host after about half a minute.
_SSH_OPTIONS = "BatchMode=yes ConnectTimeout=30 ServerAliveInterval=5 ServerAliveCountMax=5"
# What `module load` or an activated environment sets up for Python and its libraries. ssh sends
# no other variable, since those describe one host or hold secrets.
_SENT_VARIABLES = re.compile(
    r"PATH|LANG|VIRTUAL_ENV|CONDA_PREFIX|JAVA_HOME|MKLROOT|MPLCONFIGDIR"
    r"|(PYTHON|LD_|DYLD_|LC_|NUMBA_|NPY_|SKLEARN_|MKL_|OPENBLAS_|FLEXIBLAS)\w*"
)


class Launch(NamedTuple):
    """The command that starts a host's keeper, and where its workers find the broker."""

    host: str
    name: str
    command: list[str]
    address: str
    caller_variable: str = ""  # On the host, it starts with what fills the address's braces.


def local(host: str, port: int) -> Launch:
    """Stay on this machine."""
    name = f"the workers' parent on {host}"
    return Launch(host, name, python_command(_KEEP), f"tcp://127.0.0.1:{port}")


def over_ssh(host: str, port: int, ssh: str, tunnel: bool) -> Launch:
    """Log in. The workers connect back to where ssh came from, or through a tunnel."""
    options, address = ["-T", "-x", *(f"-o{o}" for o in _SSH_OPTIONS.split())], f"tcp://{{}}:{port}"
    if tunnel:  # Unlike a port, a socket file is private and never taken.
        path = f"/tmp/deap-imbalance-{secrets.token_hex(8)}"
        options += ["-oExitOnForwardFailure=yes", "-R", f"{path}:127.0.0.1:{port}"]
        address = f"ipc://{path}"
    sent = {name: value for name, value in os.environ.items() if _SENT_VARIABLES.fullmatch(name)}
    variables = [f"{name}={value}" for name, value in (sent | worker_variables()).items()]
    remote = shlex.join(["env", *variables, *python_command(_KEEP)])
    command = [*shlex.split(ssh), *options, host, remote]
    return Launch(host, f"ssh to {host}", command, address, "SSH_CONNECTION")


def has_srun() -> bool:
    """Tell whether this is a SLURM job that can start steps, as one in a container often cannot."""
    return "SLURM_JOB_ID" in os.environ and shutil.which("srun") is not None


def with_srun(host: Host, port: int, n_cores: int) -> Launch:
    """Start a step of this job. Each node has its own, so that it can fail alone."""
    options = [
        *("--job-name=deap-imbalance", f"--nodelist={host.name}", f"--cpus-per-task={n_cores}"),
        # srun would take each of these from the job, or from the site's defaults.
        *("--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--export=ALL", "--mpi=none"),
        *("--overlap", "--quiet"),
    ]
    if "SLURM_CPU_BIND" in os.environ:  # The caller runs in a step, bound to other cores.
        options.append("--cpu-bind=none")
    if host.component is not None:
        options.append(f"--het-group={host.component}")
    command, address = ["srun", *options, *python_command(_KEEP)], f"tcp://{{}}:{port}"
    return Launch(host.name, f"srun on {host.name}", command, address, "SLURM_LAUNCH_NODE_IPADDR")


class Keeper(Child):
    """A host's keeper, seen from the pool. The keys go on its input, where nobody sees them."""

    def __init__(self, launch: Launch, keys: object, report: Callable[[Loss], object]) -> None:
        self._workers: list[int] = []
        super().__init__(
            launch.command, report, lambda how: report(Loss(self._workers, f"{launch.name} {how}"))
        )
        self.send((launch, keys, socket.gethostname(), str(Path.cwd())))

    def start(self, worker: int) -> None:
        self._workers.append(worker)
        self.send(("start", worker))

    def stop(self, worker: int) -> None:
        self.send(("stop", worker))

    @staticmethod
    def end_all(keepers: Collection["Keeper"]) -> None:
        for keeper in keepers:  # All hosts start to wind up together.
            keeper.send(None)
        for keeper in keepers:
            keeper.end(_GRACE_SECONDS)


def keep(pool: Parent) -> None:
    """Be a keeper: start and stop the workers that the pool numbers, and report their deaths."""
    pool.cleanup.callback(os._exit, 0)  # Last of all, or SLURM would record a failed step.
    launch, keys, caller, directory = pool.receive()
    caller = os.environ.get(launch.caller_variable, caller).split()[0]
    address = launch.address.format(f"[{caller}]" if ":" in caller else caller)
    if address.startswith("ipc://"):  # sshd leaves the tunnel's socket file behind.
        pool.cleanup.callback(Path(address.removeprefix("ipc://")).unlink, missing_ok=True)
    with suppress(OSError):  # Hosts need not share the caller's folder.
        os.chdir(directory)

    def start(number: int) -> Child:
        worker = Child(
            python_command("_scoop_programs:work"),
            on_message=lambda _: None,
            on_exit=lambda how: pool.send(Loss([number], f"a worker on {launch.host} {how}")),
        )
        pool.cleanup.callback(worker.end)
        worker.send((number, address, keys))
        return worker

    # A host that is cut off never hears the pool hang up, but its workers die.
    workers: dict[int, Child] = {}
    while not workers or any(worker.is_running for worker in workers.values()):
        with suppress(Empty):
            while True:
                order, number = pool.receive(timeout=_LINGER_SECONDS)
                if order == "start":
                    workers[number] = start(number)
                elif number in workers:
                    workers[number].kill()
    pool.cleanup.close()
