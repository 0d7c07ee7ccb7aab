"""Which library calls are side effects, and which read something other than their arguments.

A key ending in `.*` covers a whole module; a longer key overrides it, and "" exempts.
"""

from __future__ import annotations

from ...model.effects import FILES, NETWORK, PROCESSES, SIGNALS

CLOCK = "the clock"
RANDOMNESS = "randomness"
IDENTITY = "the identity of the machine or process"
STACK = "its own stack frames"


def _table(value: str, **modules: str) -> dict[str, str]:
    return {
        f"{module.replace('__', '.')}.{name}": value
        for module, names in modules.items()
        for name in names.split()
    }


_KIND_BY_MODULE = {
    module: kind
    for kind, modules in {
        FILES: "os shutil",
        PROCESSES: "subprocess multiprocessing concurrent webbrowser",
        NETWORK: "socket urllib http smtplib ftplib requests httpx",
        SIGNALS: "signal",
    }.items()
    for module in modules.split()
}

EFFECTS = {
    **_table(
        "effect",
        builtins="open",
        os="open fdopen write remove unlink rmdir removedirs mkdir makedirs rename renames replace "
        "link symlink chmod chown truncate ftruncate utime mkfifo mknod system popen fork forkpty "
        "kill killpg abort _exit startfile posix_spawn posix_spawnp execl execle execlp execv "
        "execve execvp execvpe spawnl spawnlp spawnv spawnvp",
        io="open FileIO",
        shutil="copy copy2 copyfile copytree copymode copystat move rmtree chown make_archive "
        "unpack_archive",
        subprocess="run call check_call check_output getoutput getstatusoutput Popen",
        socket="socket create_connection create_server getaddrinfo gethostbyname gethostbyaddr",
        signal="signal alarm setitimer raise_signal pthread_kill pause",
        tempfile="mkstemp mkdtemp TemporaryFile NamedTemporaryFile TemporaryDirectory",
        asyncio="create_subprocess_exec create_subprocess_shell open_connection start_server",
        multiprocessing="Process Pool Manager",
        concurrent__futures="ProcessPoolExecutor",
        sqlite3="connect",
        urllib__request="urlopen urlretrieve",
        http__client="HTTPConnection HTTPSConnection",
        smtplib="SMTP SMTP_SSL",
        ftplib="FTP FTP_TLS",
        webbrowser="*",
        requests="get post put patch delete head request",
        httpx="get post put patch delete head request",
    )
}

EFFECT_KINDS = {
    **{name: kind for name in EFFECTS if (kind := _KIND_BY_MODULE.get(name.partition(".")[0]))},
    **_table(PROCESSES, os="system popen fork forkpty startfile posix_spawn posix_spawnp"),
    **{name: PROCESSES for name in EFFECTS if name.startswith(("os.exec", "os.spawn"))},
    **_table(PROCESSES, asyncio="create_subprocess_exec create_subprocess_shell"),
    **_table(NETWORK, asyncio="open_connection start_server"),
    **_table(SIGNALS, os="kill killpg abort _exit"),
    **_table("", os="open fdopen"),
}
"""Opening a file is left out: only its mode says whether it is written."""

EFFECT_METHODS = frozenset(
    {"open", "write_text", "write_bytes", "unlink", "rmdir", "mkdir", "touch", "chmod"}
    | {"symlink_to", "hardlink_to", "sendall"}
)
"""Effects on any object that the project does not define."""

PATH_EFFECT_METHODS = frozenset({"rename", "replace"})
"""Effects only on a `pathlib` path: strings and data frames have them too."""

AMBIENT = {
    **_table(
        CLOCK,
        time="time time_ns monotonic monotonic_ns perf_counter perf_counter_ns process_time "
        "process_time_ns clock_gettime localtime ctime asctime strftime gmtime",
        datetime__datetime="now utcnow today",
        datetime__date="today",
    ),
    **_table(RANDOMNESS, random="*", secrets="*", os="urandom getrandom", uuid="uuid1 uuid4"),
    **_table("", random="Random", secrets="compare_digest"),
    **_table(
        IDENTITY,
        os="getpid getppid getlogin getuid geteuid getgid uname cpu_count getcwd",
        platform="*",
        socket="gethostname getfqdn",
        getpass="getuser",
        uuid="getnode",
        pwd="*",
        sys="executable prefix",
    ),
    **_table(
        STACK,
        sys="_getframe",
        inspect="currentframe stack trace getsourcelines",
        traceback="extract_stack format_stack walk_stack format_exc format_tb extract_tb",
    ),
}

NOT_HELD_AT_IMPORT = ("random.", "platform.", "pwd.", "sys.", "os.uname", "os.cpu_count")
"""What the world does not hold still, and the gate could miss, if it is read on import."""

OWN_PLACE = (
    *("builtins.__file__", "builtins.__path__", "builtins.__spec__", "inspect.getfile"),
    *("os.getcwd", "os.path.abspath", "os.path.realpath", "pathlib.Path.cwd"),
)
CODE_ATTRIBUTES = ("__code__", "__traceback__", "gi_code", "gi_frame")
READS_CODE = (
    *("inspect.getsource", "inspect.findsource", "inspect.stack", "inspect.currentframe"),
    *("traceback", "linecache", "dis.", "sys._getframe", "marshal"),
)

SEEN_ONLY_IN_A_CALL = _table("the state of the file system", os="listdir scandir stat lstat access")
"""Too common on import to refuse a function for, so these are not looked for in its source."""

STACK_ATTRIBUTES = frozenset({"tb_lineno", "f_lineno", "f_back", "co_firstlineno", "co_filename"})


def look_up(table: dict[str, str], dotted: str) -> str:
    if dotted in table:
        return table[dotted]
    return table.get(dotted.partition(".")[0] + ".*", "") if "." in dotted else ""


_STATELESS = (
    "abc array base64 binascii bisect builtins cmath collections contextlib copy dataclasses "
    "datetime decimal enum fractions functools hashlib heapq io itertools json logging math "
    "numbers operator re statistics string struct textwrap types typing unicodedata warnings zlib"
)
STATELESS = frozenset(_STATELESS.split())
"""Modules whose state between calls is watched by `leaked_state`, or shows in no answer."""
CONSTANTS = (
    *("sys.version_info", "sys.hexversion", "sys.platform", "sys.maxsize", "sys.float_info"),
    *("os.linesep", "os.sep"),
)
_STATELESS_PARTS = ("inspect.is", "inspect.getmro", "uuid.UUID", "ipaddress.")
WATCHED = STATELESS.union(name.partition(".")[0] for name in _STATELESS_PARTS)


def is_stateless(dotted: str) -> bool:
    is_a_part = dotted.startswith((*CONSTANTS, *_STATELESS_PARTS))
    return is_a_part or dotted.partition(".")[0] in STATELESS
