"""Loopback ports for the servers that tests start."""
import socket

LOOPBACK = "127.0.0.1"

_reservations: list[socket.socket] = []


def free_port() -> int:
    """A port that refuses connections until a server binds it, and that the kernel gives to nobody else.

    The reserving socket stays bound without listening, which a server that sets SO_REUSEADDR may share.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind((LOOPBACK, 0))
    _reservations.append(reservation)
    return int(reservation.getsockname()[1])
