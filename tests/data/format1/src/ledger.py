"""Code with every kind of answer that format 1 could spell."""

import collections
import contextlib
import datetime
import decimal
import enum
import io
import pathlib
import re
import threading
from dataclasses import dataclass

SEEN = {}


class Status(enum.Enum):
    OPEN = 1
    CLOSED = 2


class Overdrawn(ValueError):
    def __init__(self, short_by: int):
        self.short_by = short_by


@dataclass
class Account:
    owner: str
    balance: int

    def withdraw(self, amount: int) -> None:
        if amount > self.balance:
            raise Overdrawn(amount - self.balance)
        self.balance -= amount

    @property
    def status(self):
        return Status.OPEN if self.balance else Status.CLOSED


class Counter:
    def __init__(self, start: int):
        self._count = start

    def __str__(self):
        return f"at {self._count}"


def fee(amount: int, *, vip=False):
    return 0 if vip else amount // 10


def share(price: float, percent: float):
    return price * percent / 100


def slug(title):
    return title.lower().replace(" ", "-")


def receipt(name: str, *, width=40):
    rule = "=" * 40
    return "\n".join([rule, name, rule, "Thank you".center(40), rule, "Due in 30 days"])


def due(day: datetime.date):
    return day + datetime.timedelta(30), decimal.Decimal("1.50"), pathlib.PurePosixPath("a/b")


def oddments(text: str):
    tally = collections.Counter(text)
    return tally, io.StringIO(text), re.match("a", text), frozenset(text), int, range(len(text))


def rank(scores: list[int], *, into=None):
    scores.sort()


def remember(key: str, value: int):
    SEEN[key] = value


def countdown(n: int):
    while n > 0:
        yield n
        n -= 1
    raise LookupError


async def half(n: int, *, exact=False):
    return n // 2


@contextlib.contextmanager
def doubled(n: int):
    yield n * 2


def adder(n: int):
    return lambda x: x + n


def guard(n: int):
    return threading.Event()
