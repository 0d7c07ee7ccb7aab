"""Compiles the project for its tests, with more `marks`, so that it tells of calls and branches.

    def f(a):                       def f(a):
        if a:                           MARK((ref, 0))
            return 1                    with IDLE if ref in QUIET else ENTER(ref, signature, a):
                                            if a:
                                                MARK((ref, 1))
                                                return GIVES(1)
                                            else:
                                                MARK((ref, 2))

Line numbers and local variables stay as they were.
"""

from __future__ import annotations

import ast
import functools
from types import CodeType
from typing import Any, NamedTuple

from ...model.refs import ref_of
from ...syntax.bindings import DEFS, Definition, all_nodes, children, dotted, functions_in
from ...syntax.fingerprint import is_prose
from ...syntax.statements import placed_in
from ..analysis import marks
from ..analysis.marks import call, constant, on_the_first_line

ENTER, GIVES = "__ladderpin_enter__", "__ladderpin_gives__"
YIELDS, YIELDS_FROM = "__ladderpin_yields__", "__ladderpin_yields_from__"
QUIET, IDLE = "__ladderpin_quiet__", "__ladderpin_idle__"
NESTED = "__ladderpin_nested__"
"""These names are put among the built-in ones. A nested function may be a decorator's wrapper."""

FUNCTION, METHOD, CLASS_METHOD = "function", "method", "class method"
GETTER, SETTER = "getter", "setter"
PLAIN, COROUTINE, GENERATOR, ASYNC_GENERATOR = "plain", "coroutine", "generator", "async generator"
BY_POSITION, BY_KEYWORD, EITHER, STARRED, DOUBLE_STARRED = "/", "=", "", "*", "**"
REQUIRED, CONSTANT, NAMED, COMPUTED = "required", "constant", "named", "computed"

_MOST_FILES = 512
_SCOPES = (*DEFS, ast.Lambda, ast.ClassDef)
_WITH_RESULTS = {*DEFS, ast.Return, ast.Yield, ast.YieldFrom}
_WITHOUT_BRANCHES = {ast.Name, ast.Constant, ast.Call, ast.Attribute, ast.Assign, ast.Expr}
"""Most nodes are of these kinds, and are passed over at once."""


class Parameter(NamedTuple):
    name: str
    passed: str
    default_kind: str = REQUIRED
    default: Any = None
    """A constant, or the parts of a dotted name."""


class Signature(NamedTuple):
    role: str
    manner: str
    parameters: tuple[Parameter, ...]


def signature_in(plain: tuple[Any, ...]) -> Signature:
    """Code can only hold it as plain tuples."""
    role, manner, parameters = plain
    return Signature(role, manner, tuple(Parameter(*each) for each in parameters))


@functools.lru_cache(_MOST_FILES)
def compiled(file: str, path: str, text: str) -> CodeType:
    """`path` is the file as refs name it."""
    tree = ast.parse(text, file)
    branches: dict[str, _Branches] = {}
    for name, node, _ in functions_in(tree.body):
        ref = ref_of(path, name)
        _instrument(node, ref, branches.setdefault(ref, _Branches(ref)), is_member="." in name)
    try:
        return compile(tree, file, "exec", dont_inherit=True)
    except SyntaxError:
        # One more block may be too many. Otherwise this raises the error in the user's own terms.
        return compile(text, file, "exec", dont_inherit=True)


def _instrument(node: Definition, ref: str, branches: _Branches, is_member: bool) -> None:
    parameters = _parameters(node.args)
    inside = (each for statement in node.body for each in all_nodes(statement))
    branching = [each for each in inside if type(each) not in _WITHOUT_BRANCHES]
    branches.mark_statements(node)
    docstring = node.body[: is_prose(node.body[0])]
    body, mark = node.body[len(docstring) :], branches.mark_of_a_block(node)
    yields = _pass_on_results(body)
    for each in reversed(branching):
        branches.mark_branches_of(each)
    signature = _role(node, is_member), _manner(node, yields), tuple(map(tuple, parameters))
    values = [ast.Name(each.name, ast.Load()) for each in parameters]
    entering = call(ENTER, node, constant(ref), constant(signature), *values)
    is_quiet = ast.Compare(constant(ref), [ast.In()], [ast.Name(QUIET, ast.Load())])
    entering = ast.IfExp(is_quiet, ast.Name(IDLE, ast.Load()), entering)
    for part in (entering, entering.body, is_quiet, is_quiet.left, *is_quiet.comparators):
        on_the_first_line(part, node)
    watched = ast.With([ast.withitem(entering)], body or [ast.copy_location(ast.Pass(), node)])
    node.body = [*docstring, mark, on_the_first_line(watched, node)]


def _instrument_nested(node: Definition) -> None:
    docstring = node.body[: is_prose(node.body[0])]
    body = node.body[len(docstring) :]
    if body and not _pass_on_results(body):
        name = on_the_first_line(ast.Name(NESTED, ast.Load()), node)
        node.body = [*docstring, on_the_first_line(ast.With([ast.withitem(name)], body), node)]


def _role(node: Definition, is_member: bool) -> str:
    decorators = {name for each in node.decorator_list for name in dotted(each)[-1:]}
    takes_a_receiver = bool(node.args.posonlyargs or node.args.args)
    if not (is_member and takes_a_receiver) or "staticmethod" in decorators:
        return FUNCTION
    if "classmethod" in decorators or node.name in ("__new__", "__init_subclass__"):
        return CLASS_METHOD
    if "setter" in decorators:
        return SETTER
    return GETTER if any(each.endswith("property") for each in decorators) else METHOD


def _manner(node: Definition, yields: bool) -> str:
    if isinstance(node, ast.AsyncFunctionDef):
        return ASYNC_GENERATOR if yields else COROUTINE
    return GENERATOR if yields else PLAIN


def _parameters(arguments: ast.arguments) -> list[Parameter]:
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    found = [
        _parameter(each, BY_POSITION if each in arguments.posonlyargs else EITHER, default)
        for each, default in zip(positional, defaults)
    ]
    if arguments.vararg:
        found.append(Parameter(arguments.vararg.arg, STARRED))
    for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults):
        found.append(_parameter(each, BY_KEYWORD, default))
    if arguments.kwarg:
        found.append(Parameter(arguments.kwarg.arg, DOUBLE_STARRED))
    return found


def _parameter(argument: ast.arg, passed: str, default: ast.expr | None) -> Parameter:
    if default is None:
        return Parameter(argument.arg, passed)
    if parts := dotted(default):
        return Parameter(argument.arg, passed, NAMED, tuple(parts))
    try:
        value = ast.literal_eval(default)
        hash(value)
    except (ValueError, TypeError):
        return Parameter(argument.arg, passed, COMPUTED)
    return Parameter(argument.arg, passed, CONSTANT, value)


def _pass_on_results(body: list[ast.stmt]) -> bool:
    """Sends what one function returns and yields through the watcher. True if it yields."""
    nodes: list[ast.AST] = list(body)
    for node in nodes:
        if not isinstance(node, _SCOPES):
            nodes += children(node)
    yields = False
    for node in [each for each in nodes if type(each) in _WITH_RESULTS]:
        if isinstance(node, DEFS):
            _instrument_nested(node)
        elif isinstance(node, ast.Return) and node.value is not None:
            node.value = call(GIVES, node, node.value)
        elif isinstance(node, ast.Yield):
            node.value, yields = call(YIELDS, node, node.value or constant(None)), True
        elif isinstance(node, ast.YieldFrom):
            node.value, yields = call(YIELDS_FROM, node, node.value), True
    return yields


class _Branches:
    """Numbers the blocks of a function and of those inside it, and the parts of its conditions."""

    def __init__(self, ref: str) -> None:
        self._ref = ref
        self._count = self._statements = 0

    def mark_statements(self, node: Definition) -> None:
        """The first of each run, by `~number`, so that these marks are below zero."""
        for number, each in enumerate(list(placed_in(node.body)), self._statements):
            self._statements = number + 1
            if each.starts_a_run:
                mark = marks.statement(self._ref, ~number, each.node)
                each.block.insert(each.block.index(each.node), mark)

    def mark_of_a_block(self, owner: ast.AST) -> ast.stmt:
        mark: ast.stmt = on_the_first_line(ast.Expr(self._mark(owner)), owner)
        return mark

    def _mark(self, place: ast.AST) -> ast.expr:
        self._count += 1
        return marks.expression(self._ref, self._count - 1, place)

    def _marked(self, node: ast.expr) -> ast.expr:
        return ast.copy_location(ast.BoolOp(ast.Or(), [self._mark(node), node]), node)

    def _marked_if_false(self, condition: ast.expr) -> ast.expr:
        """A mark is itself false, so the condition is as true as it was."""
        either = ast.BoolOp(ast.Or(), [condition, self._mark(condition)])
        return ast.copy_location(either, condition)

    def mark_branches_of(self, node: ast.AST) -> None:
        if isinstance(node, ast.IfExp):
            node.body, node.orelse = self._marked(node.body), self._marked(node.orelse)
        elif isinstance(node, ast.BoolOp):
            node.values[1:] = map(self._marked, node.values[1:])
        elif isinstance(node, ast.comprehension):
            node.ifs = list(map(self._marked_if_false, node.ifs))
        elif isinstance(node, ast.Lambda):
            node.body = self._marked(node.body)
        elif isinstance(node, (ast.ListComp, ast.SetComp, ast.GeneratorExp)):
            node.elt = self._marked(node.elt)
        elif isinstance(node, ast.DictComp):
            node.value = self._marked(node.value)
        elif isinstance(node, (*DEFS, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.If)):
            after_its_docstring = int(isinstance(node, DEFS) and is_prose(node.body[0]))
            node.body.insert(after_its_docstring, self.mark_of_a_block(node))
        for case in getattr(node, "cases", ()):
            case.body.insert(0, self.mark_of_a_block(case.pattern))
        if isinstance(node, (ast.If, ast.IfExp)) and isinstance(node.test, ast.BoolOp):
            node.test.values[-1] = self._marked_if_false(node.test.values[-1])
        if isinstance(node, ast.If):
            node.orelse.insert(0, self.mark_of_a_block(node))
