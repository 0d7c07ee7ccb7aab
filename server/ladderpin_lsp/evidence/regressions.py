"""Writes a finding as a test. It runs under pytest, and needs neither pytest nor ladderpin."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

from ..model.answers import codes, judging
from ..model.answers.codes import Answer
from ..model.answers.tree import (
    ASYNC_ENTER,
    ASYNC_ITERATOR,
    AWAIT,
    ENTER,
    ITERATOR,
    SELF,
    Items,
    Raised,
    Verbatim,
    argument,
)
from ..model.calls import CALL, SET, Ref, Script, Unsupported, Value, parse_script, spell
from ..model.findings import CHANGE, Finding, Regression
from ..model.refs import name_of
from .assertions import Assertions, member_of

TEST_FILE = "tests/test_ladderpin_regressions.py"
HEADER = '''\
"""Regression tests from ladderpin. ladderpin-regressions.json binds each by its syntax.

Reformat freely. After editing one on purpose, run `ladderpin verify --rebind ID`.
"""

import contextlib
import dis
import pathlib
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent


def import_from(folder):
    if str(ROOT / folder) not in sys.path:
        sys.path.insert(0, str(ROOT / folder))


@contextlib.contextmanager
def raises(name=None):
    try:
        yield
    except Exception as error:
        names = [kind.__name__ for kind in type(error).__mro__]
        assert name in (None, next(each for each in names if each[0] != "_"))
    else:
        raise AssertionError(f"it did not raise {name or 'anything'}")


@contextlib.contextmanager
def no_crash():
    """Only a `raise` or an `assert` in the project's own code may end the block."""
    try:
        yield
    except Exception as error:
        last = error.__traceback__
        while last.tb_next:
            last = last.tb_next
        code = last.tb_frame.f_code
        file = pathlib.Path(code.co_filename).resolve()
        own = ROOT in file.parents and "site-packages" not in file.parts
        if not own or dis.opname[code.co_code[last.tb_lasti]] != "RAISE_VARARGS":
            raise
'''
_ITEMS_OF_A_CRASH = 16


def regression(finding: Finding, code: str, strict: bool = False) -> Regression:
    """A test that the call gives that answer, or that it does not crash. Raises Unsupported."""
    script, seen = parse_script(finding.call), finding.now
    word = re.sub(r"\W+|_+", "_", name_of(finding.ref), flags=re.ASCII).strip("_").lower()
    body = [*(f"import_from({each!r})" for each in seen.folders), *seen.imports, ""]
    if finding.kind == CHANGE:
        about = "The call keeps the answer that it used to give."
        body += _keeps_its_answer(script, code, finding, strict)
    else:
        about = "The call returns, or raises on purpose."
        setup, call = _call(script, (), seen.manner, seen.iterated)
        body += [*setup, "with no_crash():", *_indented(_drained(call, seen.iterated))]
    name = f"test_{word}_{finding.id}"
    lines = [f"def {name}():", *_indented([f'"""{about}"""', *body])]
    return Regression(name, "\n".join(lines) + "\n")


def _keeps_its_answer(script: Script, code: str, finding: Finding, strict: bool) -> list[str]:
    seen, is_shared = finding.now, not codes.is_fitted(code)
    if code == codes.RAISED:
        setup, call = _call(script, (), seen.manner, seen.iterated)
        return [*setup, "with raises():", *_indented(_drained(call, seen.iterated))]
    expected = judging.tree_of(Answer(code))
    if expected is None or isinstance(expected.ending, Verbatim):
        raise Unsupported("the pin holds only a digest of its answer")
    ending, manner, iterated, most = expected.ending, expected.manner, "", _ITEMS_OF_A_CRASH
    if is_shared or finding.terms.is_rough:
        # Such an answer does not say what its result needed.
        manner, iterated = seen.manner, seen.iterated
    elif isinstance(ending, Items) and ending.kind == ASYNC_ITERATOR:
        ending, iterated = Items(ITERATOR, ending.parts), ASYNC_ITERATOR
        most = len(ending.parts) + 1
    setup, call = _call(script, [each.owner for each in expected.changes], manner, iterated, most)
    write = Assertions(seen.expressions, strict and not is_shared)
    if isinstance(ending, Raised):
        failed = ["else:", f"    raise AssertionError({'it did not raise ' + ending.type!r})"]
        caught = [
            "except BaseException as error:",
            *_indented([*write.about_error("error", ending)]),
        ]
        lines = ["try:", *_indented(_drained(call, "")), *caught, *failed]
    else:
        as_json = ["import json", "result = json.loads(json.dumps(result))"] if is_shared else []
        checks = [*as_json, *write.about("result", ending)]
        lines = [*call, *checks] if checks else _drained(call, "")
    for change in expected.changes:
        owner = _variable(change.owner)
        lines += write.about(
            member_of(owner, change.field) if change.field else owner, change.value
        )
    return [*setup, *lines]


def _variable(owner: str) -> str:
    return "subject" if owner == SELF else owner.replace(" ", "_")


def _call(
    script: Script,
    changed: Collection[str],
    manner: str,
    iterated: str,
    most: int = _ITEMS_OF_A_CRASH,
) -> tuple[list[str], list[str]]:
    """The statements that prepare the call, and those that make it and set `result`."""
    setup, call = [], script.call
    if script.receiver is not None:
        setup = [f"subject = {spell(script.receiver)}"]
        setup += [f"subject.{spell(each)}" for each in script.steps]

    def named(label: int | str, value: Value) -> Value:
        if argument(label) not in changed:
            return value
        setup.append(f"{_variable(argument(label))} = {spell(value)}")
        return Ref(_variable(argument(label)))

    args = tuple(named(*each) for each in enumerate(call.args, 1))
    call = replace(call, args=args, kwargs={k: named(k, v) for k, v in call.kwargs.items()})
    text = spell(call) if script.access == CALL else call.path
    if script.receiver is not None:
        text = f"subject.{text}"
    if script.access == SET:
        return setup, [f"{text} = {spell(call.args[0])}", "result = None"]
    if manner == ENTER:
        return setup, [f"with {text} as result:", "    pass"]
    if manner == ASYNC_ENTER:
        helper = [f"async with {text} as entered:", "    return entered"]
    elif iterated == ASYNC_ITERATOR:
        helper = [
            "items = []",
            f"async for item in {'await ' if manner == AWAIT else ''}{text}:",
            "    items.append(item)",
        ]
        helper += [f"    if len(items) == {most}:", "        break", "return iter(items)"]
    elif manner == AWAIT:
        return ["import asyncio", "", *setup], [f"result = asyncio.run({text})"]
    else:
        return setup, [f"result = {text}"]
    setup = ["import asyncio", "", *setup, "", "async def outcome():", *_indented(helper), ""]
    return setup, ["result = asyncio.run(outcome())"]


def _drained(call: list[str], iterated: str) -> list[str]:
    """For a call whose result nothing is asserted of. The file has to pass its owner's linter."""
    if iterated == ITERATOR:
        return [*call, f"list(zip(range({_ITEMS_OF_A_CRASH}), result))"]
    return [*call[:-1], call[-1].removeprefix("result = ")]


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def standalone(test: Regression) -> str:
    return f"{HEADER}\n\n{test.source}"
