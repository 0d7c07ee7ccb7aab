"""A bounded set of warm agents, shared between threads."""

from __future__ import annotations

import contextlib
import contextvars
import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Callable, TypeVar

from ..model.errors import Cancelled
from ..model.phases import PhaseCost
from ..model.protocol.common import Failed, Hello
from .process import AgentLate, AgentLost, AgentProcess, Launch, OnStep
from .task import Task, phase

T = TypeVar("T")
R = TypeVar("R")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
ALL_CORES = max(_CORES or 1, 2)
WORKERS = min(ALL_CORES, 8)
"""For work in short pieces, where more agents would cost more to start than they save."""
_TRIES = 3


class Pool:
    def __init__(self, launch: Launch, size: int = WORKERS) -> None:
        self.launch = launch
        self.size = size
        self._places = threading.Semaphore(size)
        self._lock = threading.Lock()
        self._agents: set[AgentProcess] = set()
        self._idle: list[AgentProcess] = []
        self._hello: Hello | None = None
        self._closed = False
        self.generation = 0
        """Counts the times that the installed packages were seen to change."""

    def hello(self, task: Task) -> Hello:
        if self._hello is None:
            with self._borrowed(task) as agent:
                self._hello = agent.greeted(task)
        return self._hello

    def start_an_agent(self) -> None:
        """For later use, after those that are there. Nothing waits for it yet."""
        agent = self._new_agent()
        with self._lock:
            self._idle.insert(0, agent)

    def retire_outdated(self) -> None:
        """Ends the idle agents that started before something was installed."""
        with self._lock:
            outdated = [agent for agent in self._idle if agent.outdated]
            self._idle = [agent for agent in self._idle if agent not in outdated]
            if outdated:
                self._hello = None
                self.generation += 1
        self._discard(outdated)

    def ask(
        self,
        request: object,
        reply_type: type[R],
        seconds: float,
        task: Task,
        on_step: OnStep | None = None,
        was_killed: Callable[[R], bool] = lambda _: False,
    ) -> R:
        """Asks again if the agent was killed, or if the reply shows that a child of it was."""
        for tries_left in reversed(range(_TRIES)):
            try:
                reply = self._ask(request, seconds, task, on_step)
            except AgentLost as error:
                if isinstance(error, AgentLate) or not tries_left:
                    raise
                # It may have been killed while idle, and the others with it.
                self.end_idle_agents()
                continue
            if not isinstance(reply, reply_type):
                cause = reply.cause if isinstance(reply, Failed) else "a stray reply"
                raise AgentLost(f"the probing process failed ({cause})")
            if not (tries_left and was_killed(reply)):
                return reply
        raise AssertionError("the last try returns or raises")

    def _ask(self, request: object, seconds: float, task: Task, on_step: OnStep | None) -> object:
        with self._borrowed(task) as agent:
            return agent.ask(request, seconds, task, on_step)

    @contextlib.contextmanager
    def _borrowed(self, task: Task) -> Iterator[AgentProcess]:
        while not self._places.acquire(timeout=0.05):
            task.stop_if_cancelled()
        started = time.monotonic()
        try:
            agent = self._agent(task)
            try:
                agent.greeted(task)
                yield agent
            except BaseException:
                self._discard([agent])
                raise
            with self._lock:
                self._idle.append(agent)
        finally:
            self._places.release()
            task.charge(PhaseCost(time.monotonic() - started))

    def _agent(self, task: Task) -> AgentProcess:
        task.stop_if_cancelled()
        with self._lock:
            if self._closed:
                raise Cancelled
            if self._idle:
                return self._idle.pop()
        return self._new_agent()

    def _new_agent(self) -> AgentProcess:
        agent = AgentProcess(self.launch)
        with self._lock:
            if not self._closed:
                self._agents.add(agent)
                return agent
        agent.kill()
        raise Cancelled

    def end_idle_agents(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for agent in idle:
            agent.dismiss()
        for agent in idle:
            agent.wait_a_moment()
        self._discard(idle)

    def _discard(self, agents: Sequence[AgentProcess]) -> None:
        with self._lock:
            self._agents.difference_update(agents)
        for agent in agents:
            agent.kill()

    def close(self) -> None:
        with self._lock:
            self._closed = True
        self.end_idle_agents()
        with self._lock:
            agents = list(self._agents)
        self._discard(agents)


def _threads(number: int) -> ThreadPoolExecutor:
    """Makes threads that start in the phase of this one."""
    context = contextvars.copy_context()

    def inherit() -> None:
        for variable, value in context.items():
            variable.set(value)

    return ThreadPoolExecutor(number, initializer=inherit)


@contextlib.contextmanager
def beside(task: Task) -> Iterator[ThreadPoolExecutor]:
    """One more thread, for work that goes on while the block runs."""
    with _threads(1) as thread:
        try:
            yield thread
        except KeyboardInterrupt:
            task.cancel()
            raise


def in_parallel(
    work: Callable[[T], R], items: Sequence[T], task: Task, stage: str, workers: int = WORKERS
) -> list[R]:
    """Does the work for each item, and gives the results in the order of the items."""
    task.stop_if_cancelled()
    if not items:
        return []
    task.progress(stage, 0, len(items))
    results: dict[int, R] = {}
    with phase(stage):
        if len(items) == 1 and threading.current_thread() is not threading.main_thread():
            return [work(items[0])]
        numbers = range(len(items))
        for number, result in as_they_end(lambda n: (n, work(items[n])), numbers, task, workers):
            results[number] = result
            task.progress(stage, len(results), len(items))
    return [results[number] for number in numbers]


def as_they_end(
    work: Callable[[T], R], items: Sequence[T], task: Task, workers: int
) -> Iterator[R]:
    """Starts the work for each item in order, and yields each result. A failure stops the rest."""
    threads = _threads(workers)
    try:
        for coming in as_completed([threads.submit(work, item) for item in items]):
            yield coming.result()
    except KeyboardInterrupt:
        task.cancel()
        raise
    finally:
        threads.shutdown(cancel_futures=True)
