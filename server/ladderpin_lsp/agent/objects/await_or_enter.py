"""Gets at a result that has to be awaited, entered or iterated asynchronously."""

from __future__ import annotations

import types
from typing import Any

from ...model.answers.tree import ASYNC_ENTER, AWAIT, ENTER
from .inspecting import has

_MADE_FROM_A_GENERATOR = {
    "_GeneratorContextManager": ENTER,
    "_AsyncGeneratorContextManager": ASYNC_ENTER,
}


def manner_of(result: Any, any_context: bool = False) -> str:
    """Without `any_context`, an object that merely can be entered, such as a file, is not."""
    kind = type(result)
    if kind is types.CoroutineType:
        return AWAIT
    if any_context and has(kind, "__enter__"):
        return ENTER
    if any_context and has(kind, "__aenter__"):
        return ASYNC_ENTER
    return _MADE_FROM_A_GENERATOR.get(kind.__name__, "")


def settled(result: Any, manner: str) -> Any:
    if manner == ENTER:
        with result as entered:
            return entered
    if manner == ASYNC_ENTER:
        return run(_entered(result))
    return run(result) if manner == AWAIT else result


def take_async(items: Any, taken: list[Any], most: int) -> None:
    """Those that came before an exception stay in `taken`."""

    async def take() -> None:
        async for item in items:
            taken.append(item)
            if len(taken) == most:
                break

    run(take())


async def _entered(context: Any) -> Any:
    async with context as entered:
        return entered


def run(coroutine: Any) -> Any:
    import asyncio

    return asyncio.run(coroutine)
