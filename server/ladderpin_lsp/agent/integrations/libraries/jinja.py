"""Follows which parts of Jinja's templates a call shows."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from ....model.paths import is_project_file
from ...world.part import Stage
from ..common.template_parts import numbers_for
from ..framework import Framework

_FILTER = "ladderpin_part"


class Jinja(Framework):
    module = "jinja2"

    def follow_templates(self) -> None:
        self.world.hooks.when_imported(self.module, functools.partial(_follow, self.stage))


def _follow(stage: Stage, jinja: Any) -> None:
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
            parts_of[file] = frozenset(instrument(tree, numbers_for(file, stage.root)))
            tree.set_environment(environment)
        return generate(environment, tree, name, file, **more)

    def enter(template: Any, *args: Any, **kwargs: Any) -> Any:
        stage.journal.parts |= parts_of.get(template.filename, frozenset())
        return new_context(template, *args, **kwargs)

    jinja.Environment._generate, jinja.Template.new_context = generate_and_follow, enter
