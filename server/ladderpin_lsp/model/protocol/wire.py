"""Messages as lines of JSON, checked against their annotations when read."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import functools
import json
from typing import Any, Callable, Union, get_args, get_origin

from . import analysis, common, run, search, suite

MESSAGES = (
    common.Hello,
    common.Fault,
    common.Failed,
    common.CommandRequest,
    common.CommandResult,
    analysis.SurveyRequest,
    analysis.Survey,
    analysis.ChangedFunctionsRequest,
    analysis.ChangedFunctions,
    analysis.ImportEffectsRequest,
    analysis.ImportEffects,
    analysis.SignaturesRequest,
    analysis.Signatures,
    analysis.SuggestionsRequest,
    analysis.Suggested,
    run.RunRequest,
    run.Job,
    run.Ready,
    run.RungDone,
    run.Run,
    run.ImportRequest,
    run.BatchRequest,
    run.Batch,
    run.NondetRequest,
    run.NondetVerdict,
    run.DescribeCall,
    run.CallReport,
    run.RegressionRequest,
    run.RegressionResult,
    search.SearchRequest,
    search.Found,
    search.Searched,
    search.FindRequest,
    search.FindDifferenceRequest,
    search.FindResult,
    search.SearchJob,
    search.Turn,
    search.TrialSummaries,
    suite.SuiteRequest,
    suite.Collected,
    suite.TestRun,
    suite.SentInAFork,
    common.ToCompile,
    common.ForkStarted,
    common.ForkEnded,
    suite.SuiteEnded,
    suite.Stop,
)
_BY_NAME = {kind.__name__: kind for kind in MESSAGES}
_Reader = Callable[[Any], Any]


class WireError(ValueError):
    """A line is not a message."""


def prepare(*kinds: type) -> None:
    """Works out how these travel, so that each forked child need not."""
    for kind in kinds:
        _reader(kind)
        _defaults(kind)


def encode(message: object) -> bytes:
    return json.dumps([type(message).__name__, message], default=_given).encode() + b"\n"


def fault_in(line: bytes) -> common.Fault | None:
    """Quick for any other message, since every line is asked."""
    if line.startswith(b'["Fault"'):
        with contextlib.suppress(WireError):
            message = decode(line)
            assert isinstance(message, common.Fault)
            return message
    return None


def _given(message: object) -> dict[str, Any]:
    """Most fields of most messages are at their defaults, and need not travel."""
    kind: Any = type(message)
    defaults = _defaults(kind)
    return {k: v for k, v in vars(message).items() if k in defaults and v != defaults[k]}


@functools.cache
def _defaults(kind: Any) -> dict[str, Any]:
    made = {each.name: each.default_factory for each in dataclasses.fields(kind)}
    plain = {each.name: each.default for each in dataclasses.fields(kind)}
    return {name: make() if callable(make) else plain[name] for name, make in made.items()}


def decode(line: bytes) -> object:
    try:
        name, fields = json.loads(line)
        return _reader(_BY_NAME[name])(fields)
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError) as error:
        raise WireError(f"not a message: {line[:80]!r}") from error


@functools.cache
def _reader(hint: Any) -> _Reader:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Union:
        present = _reader(parts[0])
        return lambda value: None if value is None else present(value)
    if origin is tuple:
        item = _reader(parts[0])
        return lambda value: tuple(map(item, _expect(value, list)))
    if origin is dict:
        item = _reader(parts[1])
        return lambda value: {key: item(each) for key, each in value.items()}
    if issubclass(hint, enum.Enum):
        return lambda value: hint(value)
    if hint in (str, int, bool, float):
        return lambda value: _expect(value, (int, float) if hint is float else hint)
    fields: Any = dataclasses.fields(hint)
    readers = {each.name: _reader(each.type) for each in fields}
    return lambda value: hint(**{name: readers[name](each) for name, each in value.items()})


def _expect(value: Any, kind: type | tuple[type, ...]) -> Any:
    if not isinstance(value, kind):
        raise TypeError(f"{type(value).__name__} where {kind} belongs")
    return value
