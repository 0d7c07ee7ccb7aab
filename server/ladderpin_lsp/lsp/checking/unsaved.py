"""Half a statement is no news, so a buffer that does not parse counts as it last did."""

from __future__ import annotations

from collections.abc import Mapping

from ...engine.session import Session


class UnsavedTexts:
    def __init__(self) -> None:
        self.unparsed: set[str] = set()
        self._parsed: dict[str, str] = {}

    def that_parse(self, session: Session, unsaved: Mapping[str, str]) -> dict[str, str]:
        """One that has not parsed since it was saved is left out, and so is read from disk."""
        self.unparsed = session.unparsed(unsaved)
        earlier = {path: text for path, text in self._parsed.items() if path in self.unparsed}
        now = {path: text for path, text in unsaved.items() if path not in self.unparsed}
        self._parsed = {**earlier, **now}
        return self._parsed
