"""What a function can reach is read with work that follows the size of the project."""

import ast

from ladderpin_lsp.agent.analysis.dependencies import Dependencies
from ladderpin_lsp.agent.analysis.sources import Sources
from ladderpin_lsp.model.protocol.common import Tree

PARTS = range(150)


def dependencies(root, path, name):
    sources = Sources(Tree(str(root)))
    return Dependencies(sources, sources.module(path), name)


def test_a_package_of_star_imports_is_parsed_once(tmp_path, monkeypatch):
    package = tmp_path / "hub"
    package.mkdir()
    (package / "__init__.py").write_text("".join(f"from .part{n} import *\n" for n in PARTS))
    for n in PARTS:
        (package / f"part{n}.py").write_text(f"def step{n}(): return {n}\n")
    (tmp_path / "app.py").write_text("import hub\ndef f(): return hub.step3() + hub.step140()\n")
    parsed, parse = [], ast.parse
    monkeypatch.setattr(ast, "parse", lambda text: parsed.append(text) or parse(text))

    for _ in range(2):
        uses = dependencies(tmp_path, "app.py", "f").uses
        assert uses == {"app.py::f", "hub/part3.py::step3", "hub/part140.py::step140"}
    monkeypatch.undo()
    assert len(parsed) == len(PARTS) + 2


def test_a_read_of_the_clock_counts_though_another_is_only_logged(tmp_path):
    logs = " logging.info('at %s', time.time())\n"
    (tmp_path / "app.py").write_text(
        "import logging, time\n"
        f"def only_logs():\n{logs}"
        f"def before():\n now = time.time()\n{logs} return now\n"
        f"def after():\n{logs} return time.time()\n"
    )
    assert dependencies(tmp_path, "app.py", "only_logs").ambient == ""
    for name in ("before", "after"):
        assert "the clock" in dependencies(tmp_path, "app.py", name).ambient
