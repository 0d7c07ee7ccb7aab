"""Remembers the texts that were made from random numbers under tests, to know them again."""

from __future__ import annotations

import binascii
import collections
import functools
import random
import re
from typing import Any
from urllib.parse import quote

from . import patching

_SHORTEST_WORD, _SHORTEST_HEX, _SHORTEST_TOKEN = 6, 8, 12
_MOST_TOKENS = 600
_LONG_HEX = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{20,}|[0-9A-F]{20,}"
_PASSWORD_HASH = r"\$(?:2[abxy]|argon2\w*)\$[\w$+/=,.]{20,}"
_ID_OF_A_MAIL = r"(?<=<)\d+\.\d+\.\d+(?=@)"
WEB_TOKEN = r"eyJ[\w-]+\.([\w-]+)\.[\w-]+"
_BY_ITS_SHAPE = re.compile("|".join([_LONG_HEX, _PASSWORD_HASH, _ID_OF_A_MAIL, WEB_TOKEN]))
"""A hash of something random cannot be told from any other, so all count."""
_WORD = re.compile(rf"[^\W_]{{{_SHORTEST_WORD},}}")
_MAY_HOLD_A_TOKEN = re.compile(rf"[\w+/%-]{{{_SHORTEST_TOKEN},}}")
_URL_SAFE = str.maketrans("+/", "-_")


class Generated:
    def __init__(self) -> None:
        self._characters: list[str] = []
        self._stream = ""
        """All the characters that were chosen at random, one after another, in lower case."""
        self._starts: set[str] = set()
        """How each draw of bytes starts, in hex, and every short stretch of the stream."""
        self._tokens: collections.deque[str] = collections.deque(maxlen=_MOST_TOKENS)
        """What base64 has made of bytes that are no plain text."""

    def install(self, hooks: patching.ImportHooks, shared: type) -> None:
        """`shared` is the class behind the functions of `random`."""
        for kind in (shared, random.SystemRandom):
            for name in ("choice", "choices", "sample"):
                setattr(kind, name, self._noting(getattr(random.Random, name)))
        for name in ("choice", "choices", "sample"):
            setattr(random, name, getattr(getattr(random, name).__self__, name))
        hooks.when_imported("secrets", lambda it: setattr(it, "choice", it._sysrand.choice))
        patching.replace(
            binascii, "b2a_base64", functools.partial(self._encode, binascii.b2a_base64)
        )

    def _noting(self, choose: Any) -> Any:
        @functools.wraps(choose)
        def noted(*args: Any, **kwargs: Any) -> Any:
            chosen = choose(*args, **kwargs)
            for item in chosen if type(chosen) is list else [chosen]:
                if type(item) is str and len(item) == 1:
                    self._characters.append(item)
            return chosen

        return noted

    def _encode(self, encode: Any, data: Any, **options: Any) -> bytes:
        encoded: bytes = encode(data, **options)
        token, text = encoded.decode().rstrip("=\n"), bytes(data).decode("latin-1")
        is_plain = text.isascii() and " ".join(text.split()).isprintable()
        if len(token) >= _SHORTEST_TOKEN and (not is_plain or self.spans_in(text)):
            self._tokens.extend({token, token.translate(_URL_SAFE), quote(token, safe="")})
        return encoded

    def note_word(self, word: str) -> None:
        self._characters += word

    def note_bytes(self, drawn: bytes) -> None:
        self._starts.add(drawn.hex()[:_SHORTEST_HEX])

    def spans_in(self, text: str) -> list[tuple[int, int]]:
        """Finds the generated parts of a text, in order."""
        if len(text) < _SHORTEST_WORD:
            return []
        self._catch_up()
        found = [match.span() for match in _BY_ITS_SHAPE.finditer(text)]
        found += [match.span() for match in _WORD.finditer(text) if self._was_drawn(match[0])]
        if self._tokens and (runs := " ".join(_MAY_HOLD_A_TOKEN.findall(text))):
            for token in {token for token in self._tokens if token in runs}:
                found += [match.span() for match in re.finditer(re.escape(token), text)]
        spans: list[tuple[int, int]] = []
        for start, end in sorted(found, key=lambda span: (span[0], -span[1])):
            if not spans or start >= spans[-1][1]:
                spans.append((start, end))
        return spans

    def _catch_up(self) -> None:
        if self._characters:
            known = max(len(self._stream) - _SHORTEST_WORD, 0)
            self._stream += "".join(self._characters).lower()
            self._characters = []
            places = range(known, len(self._stream))
            self._starts.update(self._stream[at : at + _SHORTEST_WORD] for at in places)

    def _was_drawn(self, word: str) -> bool:
        """A longer word may have a fixed start or end."""
        word = word.lower()
        if len(word) >= _SHORTEST_HEX and word[:_SHORTEST_HEX] in self._starts:
            return True
        parts = word[:_SHORTEST_HEX], word[-_SHORTEST_HEX:]
        return any(part[:_SHORTEST_WORD] in self._starts and part in self._stream for part in parts)
