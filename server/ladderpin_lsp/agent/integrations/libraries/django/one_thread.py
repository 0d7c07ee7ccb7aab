"""Runs async views, and the sync code that they call, in one thread, since only that is traced."""

from __future__ import annotations

from typing import Any

from ....objects import await_or_enter


def keep_to_this_thread(module: Any) -> None:
    import asyncio

    async def call_at_once(wrapper: Any, /, *args: Any, **kwargs: Any) -> Any:
        # Django refuses a query where a loop is running, and the call may start one of its own.
        loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        try:
            return wrapper.func(*args, **kwargs)
        finally:
            asyncio._set_running_loop(loop)

    def run_to_its_end(wrapper: Any, /, *args: Any, **kwargs: Any) -> Any:
        async def call() -> Any:
            return await wrapper.awaitable(*args, **kwargs)

        return await_or_enter.run(call())

    module.SyncToAsync.__call__, module.AsyncToSync.__call__ = call_at_once, run_to_its_end
