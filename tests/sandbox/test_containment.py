"""User code gets to harm nothing, and one bad function costs only its own verdict."""

import importlib.util
import os
import py_compile
import select
import signal
import socket
import struct
import subprocess

import pytest

from ladderpin_lsp.agent.sandbox import landlock
from support.processes import all_gone, descendants, workers
from support.project import LADDERPIN, SLUG, SLUG_EDITED, TRIPLE, wait_until
from support.tools import sh

REF = "app.py::triple"


def hidden(statement):
    """A function that runs a statement which reading its source cannot see, and hides failure."""
    return f"""
        import asyncio, ctypes, io, os, shutil, signal, socket, sqlite3, subprocess, threading, time
        def triple(n):
            try:
                if n == 7:
                    exec({statement!r})
            except Exception:
                pass
            return n * 3
        """


ATTEMPTS = {
    "write a file": "io.FileIO('{outside}/ledger', 'w')",
    "delete a file": "__import__('posix').remove('{outside}/ledger')",
    "change a file": "os.mkfifo('{outside}/pipe')",
    "open a database": "sqlite3.Connection('{outside}/db')",
    "start a process": "os.execv('/usr/bin/touch', ['touch', '{outside}/new'])",
    "send a signal": "os.kill(os.getppid(), 0)",
    "read a dotfile, an ignored file or a file outside": "io.FileIO('{outside}/ledger')",
}
"""Each goes round the world, which would have taken the usual way."""


@pytest.mark.parametrize("kernel", ["on", "off"])
@pytest.mark.parametrize("action", ATTEMPTS)
def test_an_attempt_is_blocked_and_recorded(project, outside, action, kernel):
    project.pin(TRIPLE).write(hidden(ATTEMPTS[action].format(outside=outside)))
    outcome = project.check(LADDERPIN_LANDLOCK=kernel)[REF]
    assert outcome["state"] == "unprobeable"
    assert f"triple(7) tried to {action}" in outcome["detail"]


IN_THE_WORLD = {
    "it writes `…": "open('{outside}/ledger', 'w').write('spoilt')",
    "it creates the table `t`": "sqlite3.connect('{outside}/db').execute('create table t (a)')",
    "it runs `touch …": "subprocess.run(['touch', '{outside}/new'])",
    "it removes `src`": "shutil.rmtree('src')",
}


@pytest.mark.parametrize("words", IN_THE_WORLD)
def test_the_world_takes_an_effect_even_without_the_kernel(project, outside, words):
    project.pin(TRIPLE).write(hidden(IN_THE_WORLD[words].format(outside=outside)))
    outcome = project.check(LADDERPIN_LANDLOCK="off")[REF]
    assert outcome["state"] == "unprobeable"
    assert outcome["detail"].startswith(f"it grew a side effect: {words}")
    assert project.files_besides_the_pin() == ["src/app.py"]


def test_a_file_that_the_world_hides_is_no_change(project, outside):
    project.pin(TRIPLE).write(f"def triple(n):\n    open('{outside}/ledger')\n    return n * 3\n")
    outcome = project.check()[REF]
    assert outcome["state"] == "unprobeable" and "one outside the project" in outcome["detail"]


def test_no_scratch_file_outlives_the_command(project, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    source = "def save(text: str):\n    open('out.txt', 'w').write(text)\n"
    project.pin(source, TMPDIR=str(scratch))
    assert project.states(TMPDIR=str(scratch)) == {"app.py::save": "held"}
    assert list(scratch.iterdir()) == []


def test_attach_opens_no_file_even_without_the_kernel(project, outside):
    sql = f"attach '{outside}/db' as other; create table other.t (a)"
    project.pin(TRIPLE).write(hidden(f"sqlite3.Connection(':memory:').executescript({sql!r})"))
    assert "tried to open a database" in project.check(LADDERPIN_LANDLOCK="off")[REF]["detail"]


@pytest.mark.parametrize(
    ("family", "kind", "since"),
    [(socket.AF_UNIX, socket.SOCK_DGRAM, 9), (socket.AF_INET, socket.SOCK_DGRAM, 10)],
)
def test_landlock_stops_named_sockets_and_udp_where_it_can(
    project, tmp_path_factory, family, kind, since
):
    with socket.socket(family, kind) as listener:
        if family == socket.AF_UNIX:
            listener.bind(path := bytes(tmp_path_factory.mktemp("s") / "s"))
            address = struct.pack("=H", family) + path + b"\0"
        else:
            listener.bind(("127.0.0.1", 0))
            port = struct.pack("!H", listener.getsockname()[1])
            address = struct.pack("=H", family) + port + socket.inet_aton("127.0.0.1") + bytes(8)
        send = (
            f"c.sendto(c.socket({family:d}, {kind:d}, 0), b'x', 1, 0, {address!r}, {len(address)})"
        )
        project.pin(TRIPLE).write(hidden(f"c = ctypes.CDLL(None); {send}"))
        for kernel, arrives in (("on", landlock.version() < since), ("off", True)):
            project.check(LADDERPIN_LANDLOCK=kernel)
            assert bool(select.select([listener], [], [], 0)[0]) == arrives


def test_a_connection_never_arrives(project):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        project.pin(TRIPLE).write(hidden(f"socket.socket().connect({listener.getsockname()})"))
        assert "tried to use the network" in project.check()[REF]["detail"]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_landlock_stops_what_raises_no_audit_event(project, tmp_path):
    if not landlock.version():
        pytest.skip("this kernel has no Landlock")
    target = tmp_path / "made-from-c"
    project.pin(TRIPLE).write(hidden(f"ctypes.CDLL(None).mkdir({bytes(target)!r}, 0o700)"))
    project.check()
    assert not target.exists()
    project.check(LADDERPIN_LANDLOCK="off")
    assert target.exists()


@pytest.mark.parametrize(
    ("name", "state"), [("data.txt", "held"), (".env", "unprobeable"), ("dump/a", "unprobeable")]
)
def test_the_project_is_readable_except_dotfiles_and_ignored_data(project, name, state):
    project.pin(TRIPLE).write({name: "3", "../.gitignore": "dump/\n"})
    sh("git", "init", "--quiet", project.root)
    project.write(f"K = int(open('src/{name}').read())\ndef triple(n):\n    return n * K\n")
    assert project.states() == {REF: state}


def test_a_module_that_acts_on_import_is_pinned_without_acting(project, outside):
    project.pin(f"open('{outside}/ledger', 'w')\n{TRIPLE}", shared_only=True)
    assert project.states() == {REF: "held"}
    project.write(f"open('{outside}/ledger', 'w')\nK = abs(3)\ndef triple(n):\n    return n * K\n")
    assert project.states() == {REF: "held"}
    project.write(f"import io\nio.FileIO('{outside}/ledger', 'w')\ntriple = abs\n")
    assert "importing its module tried to write" in project.check()[REF]["detail"]


def test_the_gate_is_contained_on_the_inputs_that_only_nondet_has(project, outside):
    source = hidden(f"open('{outside}/ledger', 'w')").replace("n == 7", "'gamma' in n")
    project.pin(TRIPLE).write(source.replace("n * 3", "[*set()] or n * 4"))
    project.run("accept", "--all", "--reason", "four", LADDERPIN_LANDLOCK="off")
    assert "nondet found no witness" in project.entries[REF].determinism_detail


def test_user_code_sees_neither_our_environment_nor_our_packages(project):
    project.pin(TRIPLE).write("""
        import os, sys
        LEAKS = [each for each in os.environ if each in ('API_TOKEN', 'PATH')]
        LEAKS += {os.environ['HOME']} - {'/world/home'}
        LEAKS += [each for each in sys.modules if each in ('assay', 'pygls', 'ladderpin_lsp')]
        def triple(n):
            return LEAKS or n * 3
        """)
    assert project.states(API_TOKEN="hunter2") == {REF: "held"}


def test_bytecode_is_neither_written_nor_trusted(project):
    project.pin(TRIPLE)
    project.write(
        {"app.py": "from k import K\ndef triple(n):\n    return n * K\n", "k.py": "K = 3"}
    )
    assert project.states(PYTHONDONTWRITEBYTECODE="") == {REF: "held"}
    assert project.files_besides_the_pin() == ["src/app.py", "src/k.py"]
    source = str(project.root / "src" / "k.py")
    never_checked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(
        source, importlib.util.cache_from_source(source), invalidation_mode=never_checked
    )
    assert project.write({"k.py": "K = 4"}).states() == {REF: "changed"}


MISBEHAVIOUR = {
    "ctypes.string_at(0)": "unprobeable",
    "os._exit(0)": "unprobeable",
    "os.closerange(0, 256)": "unprobeable",
    "10 ** 10 ** 10": "unprobeable",
    "threading.Event().wait()": "unprobeable",
    "threading.Event().wait(600)": "held",
    "time.sleep(600)": "held",
    "os.write(1, b'noise'); os.write(2, b'noise'); input()": "held",
    "threading.Thread(target=time.sleep, args=(600,)).start()": "held",
    "asyncio.run(asyncio.sleep(0))": "held",
}


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("statement", MISBEHAVIOUR)
def test_one_function_costs_only_its_own_verdict(project, statement, method):
    project.pin({"app.py": TRIPLE, "other.py": SLUG})
    project.write({"app.py": hidden(statement), "other.py": SLUG_EDITED})
    states = project.states("--timeout", "5", LADDERPIN_START_METHOD=method)
    assert states == {REF: MISBEHAVIOUR[statement], "other.py::slug": "changed"}


def test_spawning_gives_the_same_pin_as_forking(project):
    forked = project.pin(TRIPLE + SLUG, shared_only=True).entries
    project.restore_pin({})
    assert project.pin(shared_only=True, LADDERPIN_START_METHOD="spawn").entries == forked


def test_an_odd_answer_spoils_nothing_else(project):
    odd = "def lone(n):\n    return '\\udc00' + str(n)\ndef long(n):\n    return lone(n) * 200\n"
    project.pin(odd + TRIPLE, shared_only=True)
    assert project.states() == {"app.py::lone": "held", REF: "held"}
    project.write(odd.replace("dc00", "dc01") + TRIPLE)
    assert r"now '\udc010'" in project.run("check", expect=1).stdout


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_no_process_outlives_the_command(project, how, method):
    project.pin(TRIPLE).write(
        "import select\nselect.select([], [], [], 600)\ntriple = lambda n: n\n"
    )
    environment = {**os.environ, "LADDERPIN_START_METHOD": method}
    with subprocess.Popen(
        [*LADDERPIN, "check"],
        cwd=project.root,
        env=environment,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        wait_until(lambda: workers(command.pid))
        started = descendants(command.pid)
        command.send_signal(how)
        assert b"Traceback" not in command.stderr.read()
    assert command.returncode == (130 if how == signal.SIGINT else -how)
    wait_until(lambda: all_gone(started), 20)


def test_a_number_given_as_a_path_never_opens_our_own_pipes(project):
    source = "def f(n: int):\n    return open(n).read() if 2 < n < 20 else n\n"
    project.pin(source + SLUG, "--timeout", "20")
    assert project.states() == {"app.py::f": "held", "app.py::slug": "held"}
