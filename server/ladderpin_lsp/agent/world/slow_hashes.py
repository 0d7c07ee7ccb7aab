"""Password hashes are slow on purpose. Each is worked out once, and the search counts its cost."""

from __future__ import annotations

import functools
from typing import Any

from . import patching
from .part import Stage

_FUNCTIONS = {
    "hashlib": ("pbkdf2_hmac", "scrypt"),
    "bcrypt": ("hashpw", "checkpw"),
    "argon2.low_level": ("hash_secret", "verify_secret"),
}
_REMEMBERED = 256


def install(stage: Stage, hooks: patching.ImportHooks) -> None:
    for module, names in _FUNCTIONS.items():
        hooks.when_imported(module, functools.partial(_remember, stage, names))


def _remember(stage: Stage, names: tuple[str, ...], module: Any) -> None:
    def call(real: Any, known: Any, /, *args: Any, **kwargs: Any) -> Any:
        stage.journal.slow_hashes += 1
        is_mutable = any(
            type(each) in (bytearray, memoryview) for each in (*args, *kwargs.values())
        )
        return (real if is_mutable else known)(*args, **kwargs)

    for name in filter(functools.partial(hasattr, module), names):
        real = getattr(module, name)
        known = functools.lru_cache(_REMEMBERED, typed=True)(real)
        patching.replace(module, name, functools.partial(call, real, known))
