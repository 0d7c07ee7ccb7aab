"""Tells a search which parts of the project's templates a call shows, in Django and in Jinja.

A part is a variable, which is shown if it is not empty, or the body of an `if` or a `for`. The
parts of a layout that others extend do not count, since all pages share them. No pinned answer
comes from a template that is followed.
"""

from __future__ import annotations

import functools
import os
import zlib
from collections.abc import Iterator
from typing import Any

from ....model.paths import is_project_file
from ...world.part import Stage
from ...world.world import World

_FILTER = "ladderpin_part"


def follow(world: World) -> None:
    world.hooks.when_imported("django.template.base", functools.partial(_in_django, world.stage))
    world.hooks.when_imported("jinja2", functools.partial(_in_jinja, world.stage))


def _numbers(file: object, root: str) -> Iterator[int]:
    """Numbers the parts of one template, alike in every checkout."""
    first = zlib.crc32(os.fsencode(os.path.relpath(str(file), root))) << 16
    return iter(range(first, first + (1 << 16)))


def _in_django(stage: Stage, base: Any) -> None:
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
        numbers = _numbers(template.origin.name, stage.root)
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
        if not hasattr(template, _FILTER):
            is_own = is_project_file(template.origin.name, stage.root)
            setattr(template, _FILTER, frozenset(instrument(template) if is_own else ()))
        stage.journal.parts |= getattr(template, _FILTER)
        return render(template, context)

    base.Template.render = render_and_follow


def _in_jinja(stage: Stage, jinja: Any) -> None:
    nodes, parts_of = jinja.nodes, dict[str, frozenset[int]]()
    generate, new_context = jinja.Environment._generate, jinja.Template.new_context

    def shown(_: Any, value: Any, part: int) -> Any:
        if not (issubclass(type(value), jinja.Undefined) or (type(value) is str and not value)):
            stage.journal.parts_shown.add(part)
        return value

    def noted(value: Any, part: int) -> Any:
        node = nodes.Filter(value, _FILTER, [nodes.Const(part)], [], None, None)
        return node.set_lineno(value.lineno or 1)

    def instrument(node: Any, numbers: Iterator[int]) -> Iterator[int]:
        if isinstance(node, nodes.Output):
            for index, child in enumerate(node.nodes):
                if not isinstance(child, nodes.TemplateData):
                    yield (part := next(numbers))
                    node.nodes[index] = noted(child, part)
        elif not isinstance(node, nodes.Macro):
            for child in list(node.iter_child_nodes()):
                yield from instrument(child, numbers)
        if isinstance(node, (nodes.If, nodes.For)):
            for body in filter(None, (node.body, node.else_)):
                yield (part := next(numbers))
                body.insert(0, nodes.ExprStmt(noted(nodes.Const(1), part), lineno=node.lineno))

    def generate_and_follow(environment: Any, tree: Any, name: Any, file: Any, **more: Any) -> Any:
        if is_project_file(file, stage.root):
            # A filter that takes the context is never worked out ahead, as a constant.
            with_context = getattr(jinja, "pass_context", None) or jinja.contextfilter
            environment.filters[_FILTER] = with_context(shown)
            parts_of[file] = frozenset(instrument(tree, _numbers(file, stage.root)))
            tree.set_environment(environment)
        return generate(environment, tree, name, file, **more)

    def enter(template: Any, *args: Any, **kwargs: Any) -> Any:
        stage.journal.parts |= parts_of.get(template.filename, frozenset())
        return new_context(template, *args, **kwargs)

    jinja.Environment._generate, jinja.Template.new_context = generate_and_follow, enter
