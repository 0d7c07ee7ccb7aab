"""Follows an edit through the templates that include, extend or mention what was edited."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from ....model import reads
from ....model.protocol.common import Tree
from . import subjects

_ENDINGS = (".html", ".htm", ".txt", ".xml", ".svg", ".sql", ".j2", ".jinja", ".jinja2", ".tmpl")
_TAG = re.compile(r"\{%.*?%\}|\{\{.*?\}\}", re.DOTALL)
_ANOTHER_FILE = re.compile(r"\{%[-+]?\s*(?:include|extends|import|from)\b")
_QUOTED = re.compile(r"""["']([^"']+)["']""")
_A_ROUTE = re.compile(r"""\b(?:url\s+|url_for\(\s*)["']([^"']+)["']""")
_A_SETTING = re.compile(r"""\b(?:settings|config)(?:\.|\[["'])(\w+)""")


def names_of(path: str) -> list[str]:
    """Gives the subjects that a file may go by, since any folder above it may be searched."""
    parts = path.split("/")
    return [subjects.file("/".join(parts[cut:])) for cut in range(len(parts))]


class Templates:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    def with_their_users(self, edited: Iterable[str]) -> list[str]:
        """Adds to these subjects each template that relies on one, directly or through others."""
        found = list(dict.fromkeys(edited))
        seen: set[str] = set()
        for subject in found:
            for path in (
                self._users.get(subject, ()) if subjects.can_be_in_a_template(subject) else ()
            ):
                if path not in seen:
                    seen.add(path)
                    found += names_of(path)
        return found

    @cached_property
    def _users(self) -> dict[str, list[str]]:
        users: dict[str, list[str]] = {}
        for path in reads.searched_files(self._tree, _ENDINGS):
            text = reads.text_to_search(os.path.join(self._tree.root, path))
            for subject in set(_relied_on_by(text)):
                users.setdefault(subject, []).append(path)
        return users


def _relied_on_by(text: str) -> Iterator[str]:
    for tag in _TAG.findall(text):
        if _ANOTHER_FILE.match(tag):
            yield from (subjects.file(name.lstrip("./")) for name in _QUOTED.findall(tag))
        yield from map(subjects.route, _A_ROUTE.findall(tag))
        yield from map(subjects.setting, _A_SETTING.findall(tag))
