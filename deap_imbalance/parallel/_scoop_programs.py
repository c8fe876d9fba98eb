"""SCOOP's broker and its worker, as a ``ScoopPool`` runs them. Both lean on SCOOP's internals."""

import os
from collections.abc import Iterator
from functools import partial
from typing import Any

import scoop
import zmq
from scoop import _types, shared
from scoop.bootstrap.__main__ import Bootstrap
from scoop.broker.brokerzmq import Broker

from ._processes import Parent, die, in_background
from ._scoop import CALLER, RELAY, connect
from ._tasks import Runner


def broker(pool: Parent) -> None:
    """Listen on one port, tell the pool which, and relay until the pool hangs up."""
    (_, private_key), exposed = pool.receive()
    # The broker binds as it is built, so it gets its real address only once it has its keys.
    relay = Broker("inproc://tasks", "inproc://news")
    listener = relay.task_socket
    listener.curve_server, listener.curve_secretkey, listener.ipv6 = True, private_key, exposed
    listener.router_mandatory = False  # Or else a message to a dead worker ends the broker.
    pool.send(listener.bind_to_random_port("tcp://*" if exposed else "tcp://127.0.0.1"))
    relay.run()


def work(keeper: Parent) -> None:
    """Run futures until the host's keeper hangs up."""
    _types.Communicator = partial(_Link, *keeper.receive())
    bootstrap = Bootstrap()
    bootstrap.setupEnvironment = lambda _: {}  # Import no script: functions arrive whole.
    bootstrap.makeParser()
    # With a size of 1, futures that a task spawns stay on its own worker.
    options = ["--size", "1", "--brokerHostname", "localhost", "--workingDirectory", os.curdir]
    bootstrap.args = bootstrap.parser.parse_args([*options, __file__])
    bootstrap.main()


class _Link:
    """Stands in for SCOOP's communicator, under the method names that its queue calls.

    The stock one listens on every interface, writes to its socket from two threads, and shuts
    the whole pool down when one worker ends.
    """

    def __init__(self, number: int, address: str, keys: tuple[bytes, bytes]) -> None:
        scoop.worker, shared.elements = b"%d" % number, {}
        self._answer = partial(Runner().answer)  # SCOOP keeps timings of callables with a name.
        self._socket = connect(zmq.Context.instance(), address, scoop.worker, keys)
        self._poll = self._socket.poll
        in_background(self._die_at_first, self._socket.get_monitor_socket(zmq.EVENT_DISCONNECTED))
        self._socket.send_multipart([RELAY, b"", CALLER])

    def _die_at_first(self, breaks: zmq.Socket) -> None:
        """A broken link may have lost a message. Dying makes the pool send the task elsewhere."""
        breaks.recv_multipart()
        die()

    def recvFuture(self) -> Iterator[Any]:
        while self._socket.poll(0):
            _, *request, _, sender = self._socket.recv_multipart()
            future = _types.Future(None, self._answer, request)
            future._delete()  # SCOOP files a new future as this worker's own, but it is not.
            future.id = (sender, future.id[1])
            yield future

    def sendResult(self, future: Any) -> None:
        if future.exceptionValue is not None:
            raise future.exceptionValue
        self._socket.send_multipart([RELAY, future.resultValue, CALLER], copy=False)

    def sendRequest(self) -> None:
        """Ask for nothing: the pool knows which workers are idle."""

    def shutdown(self) -> None:
        """Leave the other workers alone."""
