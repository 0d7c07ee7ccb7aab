"""Follows which parts of Django's templates a call shows."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from .....model.paths import is_project_file
from ....world.part import Stage
from ...common.template_parts import numbers_for

_PARTS = "ladderpin_parts"


def follow(stage: Stage, base: Any) -> None:
    render = base.Template.render

    def shown_by(part: int, render_it: Any, context: Any) -> Any:
        if text := render_it(context):
            stage.journal.parts_shown.add(part)
        return text

    class Entered(base.Node):  # type: ignore[misc]
        def __init__(self, part: int) -> None:
            self.part = part

        def render(self, _: Any) -> str:
            stage.journal.parts_shown.add(self.part)
            return ""

    def instrument(template: Any) -> Iterator[int]:
        numbers = numbers_for(template.origin.name, stage.root)
        for node in template.nodelist.get_nodes_by_type(base.Node):
            if type(node) is base.VariableNode:
                yield (part := next(numbers))
                node.render = functools.partial(shown_by, part, node.render)
            bodies = [body for _, body in getattr(node, "conditions_nodelists", ())]
            bodies += [getattr(node, name, None) for name in ("nodelist_loop", "nodelist_empty")]
            for body in filter(None, bodies):
                yield (part := next(numbers))
                body.insert(0, Entered(part))

    def render_and_follow(template: Any, context: Any) -> Any:
        if not hasattr(template, _PARTS):
            is_own = is_project_file(template.origin.name, stage.root)
            setattr(template, _PARTS, frozenset(instrument(template) if is_own else ()))
        stage.journal.parts |= getattr(template, _PARTS)
        return render(template, context)

    base.Template.render = render_and_follow
