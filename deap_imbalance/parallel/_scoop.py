"""SCOOP workers, on this machine or many, opened from the calling process.

SCOOP's broker relays ``[RELAY, *frames, recipient]`` as ``[RELAY, *frames, recipient, sender]``.
The pool sends every task that way, to a worker that it chooses, instead of through the broker's
queue: it then knows who holds which table, and which task died with which worker.
"""

import os
import sys
from collections import Counter
from queue import SimpleQueue
from typing import Any

from ._hosts import Host, find_slots, is_this_machine, place, worker_count
from ._launchers import Keeper, Launch, has_srun, local, over_ssh, with_srun
from ._processes import Child, python_command
from ._tasks import Request
from ._workers import Answer, Loss, ProcessPool

RELAY, CALLER = b"RP", b"caller"


def connect(context: Any, address: str, name: bytes, keys: tuple[bytes, bytes]) -> Any:
    """Connect to the broker as ``name``. Both CURVE keys are secret: the public one admits."""
    import zmq

    link = context.socket(zmq.DEALER)
    link.identity, link.ipv6 = name, address.startswith("tcp://[")
    link.curve_serverkey, link.curve_publickey, link.curve_secretkey = keys[0], *keys
    link.sndhwm = link.rcvhwm = 0
    # The kernel breaks a link that has been dead for half a minute, however busy Python is.
    link.tcp_keepalive, link.tcp_maxrt = 1, 30_000
    link.tcp_keepalive_idle, link.tcp_keepalive_intvl, link.tcp_keepalive_cnt = 10, 5, 4
    link.connect(address)
    return link


class ScoopPool(ProcessPool):
    """A map over SCOOP workers, on this machine or on the hosts of a cluster.

    It starts SCOOP's broker and workers itself, so the script is run with plain ``python``.
    It behaves as :class:`LocalPool` does. On one machine it listens on loopback alone. In a
    SLURM job it starts workers with ``srun``, and otherwise reaches other hosts by ssh. They
    need this Python environment at the same path.

    Parameters
    ----------
    n_workers : int, default=-1
        The number of workers; -1 is one for each slot of the hosts. Workers fill the hosts in
        order, and any beyond the slots are dealt round them.
    hostfile : path, optional
        One host a line with its number of slots, as in ``node1 8``. By default the hosts are
        those of the SLURM, PBS or Grid Engine allocation, or else this machine.
    tunnel : bool, default=False
        Carry all traffic inside ssh, so that no host listens on the network. Without it, the
        network between the hosts must be trusted.
    ssh : str, optional
        The command that reaches another host, with any options of your own. Like `hostfile`
        and `tunnel`, it chooses ssh even in a SLURM job.
    timeout : float, optional
        The seconds that a task may take, as for :class:`LocalPool`.

    Attributes
    ----------
    hosts : dict
        The number of workers on each host.

    Examples
    --------
    >>> with ScoopPool(2) as pool:
    ...     pool(pow, [2, 3], [5, 2])
    [32, 9]
    """

    def __init__(
        self,
        n_workers: int = -1,
        hostfile: str | os.PathLike[str] | None = None,
        *,
        tunnel: bool = False,
        ssh: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self._slots = find_slots(hostfile)
        super().__init__(worker_count("n_workers", n_workers, self._slots.total()), timeout)
        self._places = list(place(self.n_workers, self._slots).elements())
        self.hosts = dict(Counter(host.name for host in self._places))
        self._tunnel, self._ssh = tunnel, ssh or "ssh"
        self._uses_srun = hostfile is None and not (tunnel or ssh) and has_srun()

    def _local_workers(self) -> int:
        return sum(is_this_machine(host.name) for host in self._places)

    def _open(self) -> None:
        import zmq

        self._keys = zmq.curve_keypair()
        exposed = not self._tunnel and not all(map(is_this_machine, self.hosts))
        self._port = self._start_broker(exposed)
        if exposed:
            print(
                f"SCOOP is listening on port {self._port} of every interface, and runs what its "
                "peers send: the network must be trusted. A tunnel keeps all traffic in ssh.",
                file=sys.stderr,
            )
        context = zmq.Context()
        self._cleanup.callback(context.destroy, linger=0)
        self._socket = connect(context, f"tcp://127.0.0.1:{self._port}", CALLER, self._keys)
        # Get an echo, for the broker drops messages to a peer that it does not know yet.
        self._socket.send_multipart([RELAY, CALLER])
        if not self._socket.poll(30_000):
            raise TimeoutError("SCOOP's broker does not answer on the loopback interface.")
        self._socket.recv_multipart()
        self._keepers: dict[Host, Keeper] = {}
        self._cleanup.callback(Keeper.end_all, self._keepers.values())

    def _start_broker(self, exposed: bool) -> int:
        self._broker_news: SimpleQueue[int | str] = SimpleQueue()  # Its port, then how it ended.
        news = self._broker_news
        broker = Child(python_command("_scoop_programs:broker"), news.put, news.put)
        self._cleanup.callback(broker.end)
        broker.send((self._keys, exposed))
        if isinstance(port := news.get(), str):
            raise ChildProcessError(f"SCOOP's broker could not start: it {port}.")
        return port

    def _launch(self, worker: int) -> None:
        host = self._places[worker % self.n_workers]
        if host not in self._keepers or not self._keepers[host].is_running:
            self._keepers[host] = Keeper(self._way_to(host), self._keys, self._events.put)
        self._keepers[host].start(worker)

    def _way_to(self, host: Host) -> Launch:
        is_here = is_this_machine(host.name)
        if self._uses_srun and host.name != "localhost":
            launch = with_srun(host, self._port, self._slots[host])
            if is_here:
                return launch._replace(address=launch.address.format("127.0.0.1"))
            return launch
        if is_here:
            return local(host.name, self._port)
        return over_ssh(host.name, self._port, self._ssh, self._tunnel)

    def _kill(self, worker: int) -> None:
        self._keepers[self._places[worker % self.n_workers]].stop(worker)

    def _send(self, worker: int, request: Request) -> None:
        self._socket.send_multipart([RELAY, *request, b"%d" % worker], copy=False)

    def _receive(self, seconds: float) -> Answer | Loss | None:
        if not self._broker_news.empty():
            raise ChildProcessError(f"No worker is left: SCOOP's broker {self._broker_news.get()}.")
        if self._events.empty() and self._socket.poll(int(1000 * seconds)):
            _, reply, _, worker = self._socket.recv_multipart()
            return Answer(int(worker), reply)
        return super()._receive(0)
