"""A relay that puts a server 20 ms away. It adds latency, also to connecting, and does not limit bandwidth."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue

from .servers import HOST, Server

ROUND_TRIP_SECONDS = 0.020


def behind_link(server: Server) -> Server:
    listener = socket.create_server((HOST, 0))
    threading.Thread(target=accept, args=(listener, server.port), daemon=True).start()
    return type(server)(server.database, port=listener.getsockname()[1])


def accept(listener: socket.socket, port: int) -> None:
    while True:
        threading.Thread(target=relay, args=(listener.accept()[0], port), daemon=True).start()


def relay(client: socket.socket, port: int) -> None:
    time.sleep(ROUND_TRIP_SECONDS)  # TCP's handshake.
    with client, socket.create_connection((HOST, port)) as server:
        upstream = threading.Thread(target=carry, args=(client, server), daemon=True)
        upstream.start()
        carry(server, client)
        upstream.join()


def carry(source: socket.socket, target: socket.socket) -> None:
    in_flight: SimpleQueue[tuple[float, bytes]] = SimpleQueue()

    def deliver() -> None:
        with suppress(OSError):
            while True:
                due, data = in_flight.get()
                time.sleep(max(due - time.monotonic(), 0))
                if not data:
                    return target.shutdown(socket.SHUT_WR)
                target.sendall(data)

    target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    courier = threading.Thread(target=deliver, daemon=True)
    courier.start()
    with suppress(OSError):
        while data := source.recv(1 << 20):
            in_flight.put((time.monotonic() + ROUND_TRIP_SECONDS / 2, data))
    in_flight.put((time.monotonic() + ROUND_TRIP_SECONDS / 2, b""))
    courier.join()
