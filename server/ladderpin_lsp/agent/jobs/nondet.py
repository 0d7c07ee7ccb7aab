"""Puts a function to nondet, which runs it in new interpreters on inputs of its own."""

from __future__ import annotations

import os
import tempfile

import nondet
import nondet.core

from ...model.protocol.run import NondetRequest, NondetVerdict
from .. import boot
from ..processes.supervisor import Supervisor

CPU_SECONDS = 3.0
_VARIATIONS = tuple(nondet.core.VARIATIONS)

# nondet imports this file. It leaves the folder writable because nondet answers through it.
_SCRATCH_FILE = """\
import runpy
runpy.run_path({boot!a})["load_packages"]({packages!a})
from ladderpin_lsp.agent.importing import loading
from ladderpin_lsp.agent.sandbox import guard, timers
tree = loading.Tree(
    {tree.root!a},
    ignored={tree.ignored!a},
    siblings={tree.siblings!a},
    committed={tree.committed!a},
)
guard.contain(tree, landlock={landlock}, writable={folder!a})
timers.limit_cpu({cpu})
subject = loading.load(tree, {it.path!a}, {it.name!a}, {it.lifted!a})
"""


def ask_nondet(request: NondetRequest, supervisor: Supervisor) -> NondetVerdict:
    subject, options = request.subject, supervisor.options
    folder = tempfile.mkdtemp(dir=request.scratch)
    path = os.path.join(folder, "ladderpin_subject.py")
    with open(path, "w", encoding="ascii") as file:
        file.write(
            _SCRATCH_FILE.format(
                boot=boot.__file__,
                packages={"ladderpin_lsp": options["packages"]["ladderpin_lsp"]},
                tree=subject.tree,
                it=subject,
                landlock=options["landlock"],
                folder=folder,
                cpu=CPU_SECONDS,
            )
        )
    # Left alone, nondet draws hash seeds at random, and one tree could give two pins.
    nondet.core.VARIATIONS[:] = [
        {**_VARIATIONS[run % len(_VARIATIONS)], "PYTHONHASHSEED": str(seed)}
        for run, seed in enumerate(request.seeds)
    ]
    # nondet's interpreters import from their working folder, so it must not be the project.
    before = os.getcwd()
    os.chdir(folder)
    tempfile.tempdir = folder
    try:
        verdict = nondet.check(path, "subject", subject.arity, len(request.seeds), unsafe=True)
    finally:
        tempfile.tempdir = None
        os.chdir(before)
    if verdict.state == "nondeterministic":
        seen = verdict.witness
        call = f"{subject.name}({seen['args'][1:-1]})"
        return NondetVerdict(witness=f"{call} gave {seen['a']}, then {seen['b']}")
    if verdict.state == "look":
        # Its own wording may name the scratch file.
        ran = verdict.total > 0
        return NondetVerdict(look="got no value to compare" if ran else "could not finish it")
    return NondetVerdict()
