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

from ._hosts import find_slots, is_this_machine, place, worker_count
from ._launchers import Keeper, local, over_ssh
from ._pool import Answer, Loss, Pool
from ._processes import Child, python_command
from ._tasks import Request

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


class ScoopPool(Pool):
    """A map over SCOOP workers, on this machine or on the hosts of a cluster.

    It starts SCOOP's broker and workers itself, so the script is run with plain ``python``.
    It behaves as :class:`LocalPool` does. On one machine it listens on loopback alone. Other
    hosts are reached by ssh and need this Python environment at the same path.

    Parameters
    ----------
    n_workers : int, default=-1
        The number of workers; -1 is one for each slot of the hosts. Workers fill the hosts in
        order, and any beyond the slots are dealt round them.
    hostfile : path, optional
        One host a line with its number of slots, as in ``node1 8``. By default the hosts are
        those of the SLURM or PBS allocation, or else this machine.
    tunnel : bool, default=False
        Carry all traffic inside ssh, so that no host listens on the network. Without it, the
        network between the hosts must be trusted.
    ssh : str, default="ssh"
        The command that reaches another host, with any options of your own.

    Attributes
    ----------
    n_workers : int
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
        ssh: str = "ssh",
    ) -> None:
        slots = find_slots(hostfile)
        super().__init__(worker_count("n_workers", n_workers, slots.total()))
        self.hosts = dict(place(self.n_workers, slots))
        self._tunnel, self._ssh = tunnel, ssh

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
        self._cleanup.callback((context := zmq.Context()).destroy, linger=0)
        self._socket = connect(context, f"tcp://127.0.0.1:{self._port}", CALLER, self._keys)
        # Get an echo, for the broker drops messages to a peer that it does not know yet.
        self._socket.send_multipart([RELAY, CALLER])
        if not self._socket.poll(30_000):
            raise TimeoutError("SCOOP's broker does not answer on the loopback interface.")
        self._socket.recv_multipart()
        self._places = list(Counter(self.hosts).elements())
        self._keepers: dict[str, Keeper] = {}
        self._cleanup.callback(Keeper.end_all, self._keepers.values())

    def _start_broker(self, exposed: bool) -> int:
        report = self._events.put
        news: SimpleQueue[int | str] = SimpleQueue()

        def on_exit(how: str) -> None:
            news.put(how)
            report(Loss(range(self.n_workers), f"SCOOP's broker {how}"))

        broker = Child(python_command("_scoop_programs:broker"), news.put, on_exit)
        self._cleanup.callback(broker.end)
        broker.send((self._keys, exposed))
        if isinstance(port := news.get(), str):
            raise ChildProcessError(f"SCOOP's broker could not start: it {port}.")
        return port

    def _launch(self, worker: int) -> None:
        if (host := self._places[worker]) not in self._keepers:
            if is_this_machine(host):
                launch = local(host, self._port)
            else:
                launch = over_ssh(host, self._port, self._ssh, self._tunnel)
            self._keepers[host] = Keeper(launch, self._keys, self._events.put)
        self._keepers[host].start(worker)

    def _send(self, worker: int, request: Request) -> None:
        self._socket.send_multipart([RELAY, *request, b"%d" % worker], copy=False)

    def _receive(self, seconds: float) -> Answer | Loss | None:
        if self._events.empty() and self._socket.poll(int(1000 * seconds)):
            _, reply, _, worker = self._socket.recv_multipart()
            return Answer(int(worker), reply)
        return super()._receive(0)
