"""Says how a project would be run, what stands in the way, and what to do."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Callable

from ...model.diagnosis import Problem, Topic
from ...model.errors import LadderpinError
from ...model.paths import folders_of, is_ignored
from ...model.protocol.common import Hello
from ...model.protocol.run import Ready
from ...model.refs import path_of
from ...model.refusals import Refusal, RefusalKind, has_kind
from ...model.text import count
from ...pool.interpreter import Interpreter
from ...pool.pool import in_parallel
from ...pool.task import Task
from ...verdicts import phrases, suite_summary
from ..agents import Agents
from ..inventory.inventory import Inventory
from ..pinning.settings import idle_patterns, names_of_nothing
from ..pinning.watched import WatchedSuite
from ..project.files import configures_pytest, is_never_imported
from ..project.private_files import require_an_ignore_list
from ..replay.runner import Runner

_BY_LANDLOCK = (
    (1, "writes and programs"),
    (4, "TCP"),
    (6, "signals"),
    (9, "named Unix sockets"),
    (10, "UDP"),
)
_MOST_ERRORS_OF_TESTS = 10
_CORRECT_IT = "Correct it in pyproject.toml."
_MEND_OR_EXCLUDE = "Mend it, or leave it out under `exclude` in [tool.ladderpin]."
_ANOTHER_VERSION = "Install a version in that range, or a ladderpin that supports yours."
_OF_THE_STANDARD_LIBRARY = ("argparse", "urllib")


def examine(
    python: Interpreter,
    agents: Agents,
    task: Task,
    take_inventory: Callable[[], Inventory],
) -> Iterator[Topic]:
    """Yields each topic as soon as it is known."""
    hello = agents.pool.hello(task)
    yield Topic("Interpreter", (f"Python {hello.version} at {python.path}", python.why))
    yield _containment(hello)
    try:
        inventory = take_inventory()
    except LadderpinError as error:
        yield Topic("Settings", problems=(Problem(str(error), _CORRECT_IT),))
        return
    yield _project(inventory)
    runner = Runner(inventory)
    imports = {} if agents.options.shared_only else _imports(runner)
    yield _settings(inventory, imports)
    yield _frameworks(imports)
    yield _tests(runner)
    yield _modules(inventory, imports)


def _containment(hello: Hello) -> Topic:
    bound = [words for version, words in _BY_LANDLOCK if hello.landlock >= version]
    kernel = (
        f"Landlock {hello.landlock} also keeps C extensions from {', '.join(bound)}"
        if bound
        else "there is no Landlock, so a C extension can write by an absolute path, and more"
    )
    limits = "the wall clock only" if hello.system == "win32" else "CPU time, waiting and memory"
    facts = (
        "audit hooks keep Python code from real files, programs and the network",
        kernel,
        f"a probe is a {'fork' if hello.forks else 'new interpreter'}, limited by {limits}",
    )
    return Topic("Containment", facts)


def _project(inventory: Inventory) -> Topic:
    project, pin, problems = inventory.project, inventory.pin, []
    facts = [f"the root is {project.root}, and the paths are {', '.join(project.paths)}"]
    if pin.entries:
        where = f", taken on Python {pin.python}" if pin.python else ""
        facts.append(f"{project.pin_path.name} has {count(len(pin.entries), 'function')}{where}")
    else:
        facts.append("there is no pin yet; `ladderpin pin` takes one")
    if siblings := sorted(inventory.tree.siblings):
        facts.append(f"other packages of the repository: {', '.join(siblings)}")
    if overlooked := sorted(inventory.tree.committed):
        files = phrases.some(overlooked, "and")
        facts.append(f"git overlooks local edits to {files}, so those are read as committed")
    try:
        require_an_ignore_list(project.root)
    except LadderpinError as error:
        problems.append(Problem(str(error), "Install git, and put it on PATH."))
    return Topic("Project", tuple(facts), tuple(problems))


def _imports(runner: Runner) -> dict[str, Ready]:
    inventory, tree = runner.inventory, runner.tree_for_importing
    root, agents, task = inventory.project.root, inventory.agents, inventory.task
    refs = (ref for ref in inventory.functions if not inventory.config.leaves_out(ref))
    paths = sorted(each for each in set(map(path_of, refs)) if not is_never_imported(root, each))
    paths.sort(key=folders_of)
    runs = in_parallel(lambda e: agents.try_import(tree, e, task), paths, task, "Importing modules")
    return dict(zip(paths, runs))


def _settings(inventory: Inventory, imports: Mapping[str, Ready]) -> Topic:
    failures = (each.failure for each in imports.values() if each.failure)
    unusable = dict.fromkeys(e.text for e in failures if e.kind is RefusalKind.BAD_SETTING)
    wrong = [*names_of_nothing(inventory), *idle_patterns(inventory), *unusable]
    problems = tuple(Problem(each, _CORRECT_IT) for each in wrong)
    return Topic("Settings", () if problems else ("nothing is wrong with them",), problems)


def _frameworks(imports: Mapping[str, Ready]) -> Topic:
    found = {name.partition(".")[0] for each in imports.values() for name in each.libraries}
    names = ", ".join(sorted(found.difference(_OF_THE_STANDARD_LIBRARY)))
    stopped: dict[str, list[str]] = defaultdict(list)
    for path, run in imports.items():
        refusal = run.failure or run.no_application
        if refusal and refusal.kind is RefusalKind.UNSUPPORTED:
            stopped[refusal.text].append(path)
    problems = tuple(
        Problem(f"{phrases.some(paths, 'and')}: {why}", _ANOTHER_VERSION)
        for why, paths in stopped.items()
    )
    none = "none was found in a supported version" if problems else "none was found"
    return Topic("Frameworks", (names or none,), problems)


def _tests(runner: Runner) -> Topic:
    if not runner.runs_tests:
        return Topic("Tests", ("they are turned off",))
    inventory = runner.inventory
    if not (runner.suite.files or configures_pytest(inventory.project.root)):
        return Topic("Tests", ("none was found",))
    found = WatchedSuite.of(runner).run_and_sum_up(inventory.pin)
    advice = "Install what the tests need, pytest too, or choose others under `tests`."
    problems = (
        Problem(f"{file or 'the tests'}: {why}", advice) for file, why in found.not_imported.items()
    )
    facts = [f"{count(found.found, 'test')} found, and {found.kept} in the pin"]
    facts += map(str.strip, suite_summary.causes(found, _MOST_ERRORS_OF_TESTS))
    return Topic("Tests", tuple(facts), tuple(problems))


def _modules(inventory: Inventory, imports: Mapping[str, Ready]) -> Topic:
    problems = [
        Problem(phrases.unparsed(each), _MEND_OR_EXCLUDE) for each in inventory.broken.values()
    ]
    stopped: dict[Refusal, list[str]] = defaultdict(list)
    for path, run in imports.items():
        if has_kind(run.failure or run.no_application, RefusalKind.UNSUPPORTED):
            continue
        if run.failure and run.failure.kind is not RefusalKind.BAD_SETTING:
            stopped[run.failure].append(path)
        elif run.no_application:
            stopped[run.no_application].append(path)
    for failure, paths in stopped.items():
        text = f"{phrases.some(paths, 'and')}: {phrases.with_its_message(failure)}"
        problems.append(Problem(text, _advice(failure, inventory.tree.ignored)))
    working = sum(each.failure is None for each in imports.values())
    total = len(imports) + len(inventory.broken)
    return Topic("Modules", (f"{working} of {total} can be imported",), tuple(problems))


def _advice(failure: Refusal, ignored: tuple[str, ...]) -> str:
    breakage = failure.breakage
    if breakage and is_ignored(breakage.path, ignored):
        return (
            "git ignores that file, so its values are stand-ins. Put a fake in place with `setup`."
        )
    if breakage and breakage.error in ("ImportError", "ModuleNotFoundError"):
        return "Install what is missing, choose another interpreter, or correct the import."
    if breakage and not breakage.may_come_from_the_world:
        return _MEND_OR_EXCLUDE
    return (
        "Give it a variable under `env`, or put a fake in place with `setup`, in [tool.ladderpin]."
    )
