"""The agent's reading and searching, run in the test's own process on harmless code."""

import ast
import itertools
import sys
import textwrap
from types import ModuleType

from ladderpin_lsp.agent.calling.execute import execute
from ladderpin_lsp.agent.calling.fitted_call import Performer
from ladderpin_lsp.agent.objects.names import Names
from ladderpin_lsp.agent.reading.read_spec import ReadSpec
from ladderpin_lsp.agent.sandbox import timers
from ladderpin_lsp.agent.sandbox.guard import Guard
from ladderpin_lsp.agent.search.module_search import ModuleSearch
from ladderpin_lsp.agent.search.pin_search import find_calls
from ladderpin_lsp.agent.search.seeds.examples import Examples
from ladderpin_lsp.engine.project.config import Config
from ladderpin_lsp.model.answers import judging
from ladderpin_lsp.model.answers.compare import TOLERANCE
from ladderpin_lsp.model.calls import parse_script
from ladderpin_lsp.model.protocol.common import Tree
from ladderpin_lsp.model.protocol.search import SearchRequest, Wanted

ROOT = "/no/such/project"
_numbers = itertools.count()


class Live:
    """One module of a project."""

    def __init__(self, source="", **values):
        self.source = textwrap.dedent(source)
        self.module = ModuleType(f"live_{next(_numbers)}")
        self.module.__file__ = f"{ROOT}/{self.module.__name__}.py"
        vars(self.module).update(values)
        sys.modules[self.module.__name__] = self.module
        exec(compile(self.source, self.module.__file__, "exec"), vars(self.module))
        self._guard = Guard(Tree(ROOT), None)

    def run(self, call="f()", fields=None):
        """Without `fields`, as when pinning. What was read is then in `self.fields`."""
        timers.take_signals()
        question = ReadSpec(fields or {}, searching=fields is None)
        performer = Performer(Names(self.module, ROOT), question, self._guard)
        done = execute(performer.call(parse_script(call)), self._guard, cpu=0)
        self.fields = question.seen
        return done

    def answer(self, call="f()", fields=None):
        return self.run(call, fields).answer.code.removeprefix("F:")

    def search(self, name="f", **wanted):
        timers.take_signals()
        request = SearchRequest(Tree(ROOT), "", (), (), {}, Config().budget, 60)
        tree = ast.parse(self.source)
        search = ModuleSearch(self.module, tree, Examples(), request, self._guard)
        return find_calls(search, Wanted(name, **wanted))


def returning(value):
    return Live("def f(): return VALUE", VALUE=value)


def compared(pinned, current, tolerance=TOLERANCE):
    return judging.compared(pinned.code, current, judging.Terms(tolerance=tolerance))


def after_edit(source, old, new, call="f()"):
    """The comparison of a call's answers before and after an edit."""
    assert old in source
    before, after = Live(source), Live(source.replace(old, new))
    return compared(before.run(call).answer, after.run(call, before.fields).answer)
