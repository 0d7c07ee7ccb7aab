"""Puts a name in the place of each generated id and token, the same one throughout a test."""

from __future__ import annotations

import base64
import collections
import contextlib
import copy
import json
import re
from typing import Any

from ....model.paths import UNNAMED
from ...integrations.common.bodies import Upload
from ...world.clock import INSTANT
from ...world.generated import WEB_TOKEN, Generated
from ...world.journal import Record

_MASK = re.compile(r"<\w+#\d+>")
_FRACTION_OF_A_SECOND = re.compile(r"(?<=\d\d:\d\d:\d\d)\.\d+|(?<=\b1[67]\d{8})\.\d+")
_TEMPORARY_NAME = re.compile(rf"{UNNAMED}\d+")
_UUID = re.compile(r"[0-9a-f-]{36}")
_YEARS = 5 * 365 * 86_400
_UNITS_OF_TIME = (1, 10**3, 10**6, 10**9)


class Masks:
    """A mask is named for the field in which its text first showed.

    So a field that an edit adds to one response does not renumber the masks in the next.
    """

    def __init__(self, generated: Generated) -> None:
        self._generated = generated
        self._shows_claims = False
        self._names: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._counts: collections.Counter[str] = collections.Counter()

    def copy(self) -> Masks:
        other = copy.copy(self)
        other._names, other._texts = dict(self._names), dict(self._texts)
        other._counts = self._counts.copy()
        return other

    def has_met(self, value: object) -> bool:
        """Whether all that is generated in it has a name already."""
        text = str(value)
        spans = self._generated.spans_in(text)
        return all(self._key_of(text[start:end]) in self._names for start, end in spans)

    def put_on(self, value: Any, field: str = "") -> Any:
        kind = type(value)
        if isinstance(value, str):
            return self._in_a_text(value, field)
        if kind is dict:
            items = sorted(value.items(), key=self._order)
            return {self.put_on(key): self.put_on(item, str(key)) for key, item in items}
        if kind is Upload:
            return tuple(self.put_on(part, field) for part in value)
        if isinstance(value, (list, tuple)):
            masked = [self.put_on(item, field) for item in value]
            return masked if isinstance(value, list) else tuple(masked)
        if kind is Record:
            return Record(value.name, **{k: self.put_on(v, k) for k, v in value.fields.items()})
        if kind is bytes and self._generated.spans_in(value.hex()[:8]):
            return self._in_a_text(value.hex(), field)
        return _in_whole_seconds(value) if kind in (int, float) else value

    def on_an_answer(self, value: Any) -> Any:
        self._shows_claims = True
        try:
            return self.put_on(value)
        finally:
            self._shows_claims = False

    def on_a_url(self, url: str) -> str:
        """Its colons are spelled out, so that a time in it is seen to be one."""
        return self._in_a_text(url.replace("%3A", ":").replace(" ", "%20"), "")

    def _order(self, item: tuple[object, object]) -> str:
        """Generated keys keep the order that they have."""
        return "" if self._generated.spans_in(str(item[0])) else str(item[0])

    def _in_a_text(self, text: str, field: str) -> str:
        parts, done, field = [], 0, field.rpartition(".")[2]
        for start, end in self._generated.spans_in(text):
            is_named = field.isidentifier() and not self._generated.spans_in(field)
            name = field if is_named and field not in ("body", "headers") else "id"
            is_new = self._key_of(generated := text[start:end]) not in self._names
            parts += [text[done:start], self._name_of(generated, name)]
            parts += [self._claims_of(generated)] if is_new and self._shows_claims else []
            done = end
        text = _TEMPORARY_NAME.sub("<temporary>", "".join([*parts, text[done:]]))
        # How often the clock was read before is no part of an answer.
        return _FRACTION_OF_A_SECOND.sub("", text)

    def _claims_of(self, token: str) -> str:
        """What a JSON Web Token says is no secret, and part of the answer that issues it."""
        if found := re.fullmatch(WEB_TOKEN, token):
            with contextlib.suppress(ValueError):
                return str(self.put_on(json.loads(base64.urlsafe_b64decode(found[1] + "=="))))
        return ""

    @staticmethod
    def _key_of(text: str) -> str:
        key = text.lower()
        return key.replace("-", "") if _UUID.fullmatch(key) else key

    def _name_of(self, text: str, field: str) -> str:
        if (key := self._key_of(text)) not in self._names:
            self._counts[field] += 1
            self._names[key] = f"<{field}#{self._counts[field]}>"
            self._texts[self._names[key]] = text
        return self._names[key]

    def taken_off(self, value: Any) -> Any:
        if isinstance(value, str):
            return _MASK.sub(lambda mask: self._texts.get(mask[0], mask[0]), value)
        return [self.taken_off(item) for item in value] if type(value) is list else value


def _in_whole_seconds(number: float) -> float:
    """Rounds a number that seems to be a time, in seconds or in smaller units."""
    for unit in _UNITS_OF_TIME:
        if (INSTANT - _YEARS) * unit < number < (INSTANT + _YEARS) * unit:
            return type(number)(number // unit * unit)
    return number
