"""Writes a finding as a test. It runs under pytest, and needs neither pytest nor ladderpin."""

from __future__ import annotations

import ast
import json
import re
from dataclasses import replace

from ..model import answers
from ..model.answers import FIRST_ITEMS, RAISED
from ..model.calls import CALL, SET, Ref, Script, Unsupported, parse_script, spell
from ..model.findings import CHANGE, Finding, Regression
from ..model.refs import name_of
from .assertions import Expected, assertions, parse_answer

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
_ANY_ERROR = "any"


def regression(finding: Finding, answer: str, strict: bool = False) -> Regression:
    """A test that the call gives `answer`, or for a crash, that it does not. Raises Unsupported."""
    script, seen = parse_script(finding.call), finding.now
    word = re.sub(r"\W+|_+", "_", name_of(finding.ref), flags=re.ASCII).strip("_").lower()
    body = [*(f"import_from({each!r})" for each in seen.folders), *seen.imports]
    if finding.kind == CHANGE:
        about = "The call keeps the answer that it used to give."
        expected, shared = _expected(answer)
        setup, call = _call(script, expected, seen.manner)
        body += ["", *setup]
        if expected.raises:
            named = repr(expected.raises) * (expected.raises != _ANY_ERROR)
            body += [f"with raises({named}):", *_indented(call + _drain(seen.manner))]
        else:
            body += call + ["import json", "result = json.loads(json.dumps(result))"] * shared
            for label, value in expected.values.items():
                body += assertions(_variable(label), value, strict and not shared)
    else:
        about = "The call returns, or raises on purpose."
        setup, call = _call(script, Expected("", {}), seen.manner)
        body += ["", *setup, "with no_crash():", *_indented(call + _drain(seen.manner))]
    name = f"test_{word}_{finding.id}"
    lines = [f"def {name}():", *_indented([f'"""{about}"""', *_without_unused_result(body)])]
    return Regression(name, "\n".join(lines) + "\n")


def _expected(answer: str) -> tuple[Expected, bool]:
    """With whether it is a shared answer, which holds only what JSON can."""
    if answers.is_fitted(answer):
        return parse_answer(answers.text_of(answer)), False
    if answer == RAISED:
        return Expected(_ANY_ERROR, {}), True
    try:
        value = ast.parse(
            repr(json.loads(answers.text_of(answer) if answers.is_json(answer) else "")),
            mode="eval",
        ).body
    except ValueError:
        raise Unsupported("the pin holds only a hash of its answer") from None
    return Expected("", {"result": value}), True


def _variable(label: str) -> str:
    if label in ("result", "self"):
        return "result" if label == "result" else "subject"
    return label.replace(" ", "_") if " " in label else f"argument_{label}"


def _call(script: Script, expected: Expected, manner: str) -> tuple[list[str], list[str]]:
    """The statements that prepare the call, and those that make it."""
    setup, call = [], script.call
    if script.receiver is not None:
        setup = [f"subject = {spell(script.receiver)}"]
        setup += [f"subject.{spell(each)}" for each in script.steps]
    arguments = {f"argument {n}": each for n, each in enumerate(call.args, 1)} | {**call.kwargs}
    for label in (each for each in arguments if each in expected.values and each != "result"):
        setup.append(f"{_variable(label)} = {spell(arguments[label])}")
        arguments[label] = Ref(_variable(label))
    positional = tuple(arguments.values())[: len(call.args)]
    call = replace(call, args=positional, kwargs={name: arguments[name] for name in call.kwargs})
    text = "subject." * (script.receiver is not None)
    text += spell(call) if script.access == CALL else call.path
    if script.access == SET:
        return setup, [f"{text} = {spell(call.args[0])}", "result = None"]
    if manner == "enter":
        return setup, [f"with {text} as result:", "    pass"]
    if manner == "iterate async":
        take = ["items = []", f"async for item in {text}:", "    items.append(item)"]
        take += [f"    if len(items) == {FIRST_ITEMS}:", "        break", "return iter(items)"]
        setup, text = (
            [*setup, "", "async def first_items():", *_indented(take), ""],
            "first_items()",
        )
    if manner in ("await", "iterate async"):
        return ["import asyncio", "", *setup], [f"result = asyncio.run({text})"]
    return setup, [f"result = {text}"]


def _drain(manner: str) -> list[str]:
    return [f"list(zip(range({FIRST_ITEMS}), result))"] * (manner == "iterate")


def _without_unused_result(body: list[str]) -> list[str]:
    """The file has to pass its owner's linter."""
    last = body[-1].strip()
    return (
        [*body[:-1], body[-1].replace("result = ", "", 1)] if last.startswith("result =") else body
    )


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" if line else "" for line in lines]


def standalone(test: Regression) -> str:
    return f"{HEADER}\n\n{test.source}"
