"""Which code gets more hash seeds at the gate."""

import ast

import pytest

from ladderpin_lsp.agent.analysis.set_order import whose_sets_may_show

SHOWS = [
    "def f(a): return list(set(a))",
    "def f(a):\n    seen = {e for e in a}\n    return ','.join(seen)",
    "def f(a: set[str]):\n    for e in a: return e",
    "def f(a, b): return list(a.keys() - b.keys())",
    "def f(a): return sorted(set(a), key=len)",
    "def f(a, into): into['k'] = set(a)",
    "def f(a): return hash(a) == 3",
    "KNOWN = {'a', 'b'}\ndef f(): return [*KNOWN]",
    "def g(self): self.tags = set()\ndef f(self): return tuple(self.tags.copy())",
    "def __hash__(self): return hash(self.a)\ndef f(x): return x.__hash__()",
    "def f(a) -> set[str]: return a.names()",
    "def f(a) -> set[str]: return {'a', 'b'}",
    "def f(a):\n    found = {'a'}\n    found.add(a)\n    return list(found)",
    "def f(a): return a.ask(choices={'a', 'b'})",
]
HIDES = [
    "def f(a) -> set[str]: return {'id'}",
    "def f(a): return a.model_dump(exclude={'id', 'made'})",
    "def f(a): return a in {'x', 'y'}",
    "def f(a): return sorted(set(a)), len({*a}), isinstance(a, (set, list))",
    "def f(a):\n    seen = set()\n    for e in a:\n        if e not in seen: seen.add(e)",
    "KNOWN = frozenset('ab')\ndef f(a): return a in KNOWN or not KNOWN",
    "def g(self): self.tags = set()\ndef f(self): return self.name",
    "def __hash__(self): return hash(self.a)\ndef f(self): return self.a",
]


@pytest.mark.parametrize("source", [*SHOWS, *HIDES])
def test_only_an_order_that_can_show_counts(source):
    assert bool(whose_sets_may_show(ast.parse(source).body, "f")) == (source in SHOWS)


def test_a_hash_method_shows_its_own_answer():
    assert whose_sets_may_show(ast.parse(HIDES[-1]).body, "Thing.__hash__")
