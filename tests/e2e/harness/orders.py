"""The example orders service, its five faults, and what the summary must say of each."""
import contextlib
import re
import socket
from dataclasses import dataclass
from pathlib import Path

from .client import request
from .examples import Example, line_marked
from .load import Parked
from .ports import LOOPBACK, free_port
from .waiting import eventually


class Orders:
    """A fresh service, whose source of prices takes calls and never answers."""

    def __init__(self, programs: Path, database: str, cleanup: contextlib.ExitStack) -> None:
        silent = cleanup.enter_context(socket.create_server((LOOPBACK, 0)))
        self.prices = f"{LOOPBACK}:{silent.getsockname()[1]}"
        self.database = database
        self.port = free_port()
        self.service = cleanup.enter_context(Example(programs / "orders", [
            f"{LOOPBACK}:{self.port}", f"postgresql://test@{database}/postgres", f"http://{self.prices}/"]))
        self._cleanup = cleanup

    def send(self, target: str, count: int = 1) -> None:
        self._cleanup.enter_context(Parked(self.port, target, count))

    def wait_until_blocked(self, count: int) -> None:
        eventually(lambda: int(self.service.api("status")["threads"]["blocked"]) >= count)


def at(route: str, function: str, comment: str) -> str:
    """A pattern for a place in a summary, where the route may be followed by its origin."""
    line = line_marked("orders/orders.cpp", comment)
    return rf"GET {route}( \(\S+\))? at orders::Service::{function} \({line}\)"


@dataclass(frozen=True)
class Finding:
    summary: str  # Patterns.
    advice: str

    def is_in(self, text: str) -> bool:
        return bool(re.search(self.summary, text) and re.search(self.advice, text))


def slow_query(orders: Orders) -> Finding:
    orders.send("/search", 6)
    return Finding(f"{at('/search', 'search', 'searches')}, waiting for {orders.database}",
                   "[Mm]ake that call faster")


def mutex_across_a_call(orders: Orders) -> Finding:
    orders.send("/refresh")
    orders.wait_until_blocked(1)
    orders.send("/prices", 6)
    holder = at("/refresh", "refresh_prices", "fetches the prices")
    return Finding(f"{at('/prices', 'prices', 'waits for the prices')}, waiting for a lock held by {holder}, "
                   f"which waits for {orders.prices}",
                   f"Make {holder} release the lock before it calls {orders.prices}")


def connections_held_by_another_route(orders: Orders) -> Finding:
    orders.send("/report", 4)
    orders.wait_until_blocked(4)
    orders.send("/orders", 6)
    holder = at("/report", "report", "reports")
    return Finding(f'waiting for "orders-db" held by {holder}, which waits for {orders.database}',
                   f'Make {holder} give "orders-db" back sooner')


def deadlock(orders: Orders) -> Finding:
    orders.send("/reserve")
    orders.send("/refund")
    return Finding(f"Deadlock: {at('/refund', 'refund', 'wants the stock')} and "
                   f"{at('/reserve', 'reserve', 'wants the ledger')}", "same order")


def connections_never_given_back(orders: Orders) -> Finding:
    for _ in range(4):
        assert request(orders.port, "/export").status == 200
    orders.send("/orders", 6)
    taker = at("/export", "export_all", "keeps a connection")
    return Finding(rf'All 4 of "orders-db" are taken, 4 by {taker}; none has come back for [\d.]+ s',
                   f"Make {taker}")


FAULTS = [slow_query, mutex_across_a_call, connections_held_by_another_route, deadlock,
          connections_never_given_back]
