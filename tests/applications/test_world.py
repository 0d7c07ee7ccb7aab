"""Files, output, the clock, chance, the environment, processes, SQL and stand-ins."""

import json

from support.applications import Application

FILES = """
    import json, os, shutil, tempfile, zipfile
    from pathlib import Path

    def append_log(filename, message):
        with open(filename, "a") as log:
            log.write(message + "\\n")

    def settings_in(path: str) -> dict:
        with open(path) as lines:
            return dict(e.split("=", 1) for e in lines if "=" in e and not e.startswith("#"))

    def total_in(path: Path) -> int:
        return sum(line["price"] * 2 for line in json.loads(path.read_text())["order"]["lines"])

    def remember(token: str) -> None:
        folder = Path.home() / ".shop"
        folder.mkdir(exist_ok=True)
        (folder / "token").write_text(token)

    def save(name: str, text: str) -> None:
        with tempfile.NamedTemporaryFile("w", delete=False) as file:
            file.write(text.upper())
        os.replace(file.name, name)

    def clear(folder: str) -> None:
        shutil.rmtree(folder)

    def texts_in(folder: Path) -> list:
        return sorted(each.name for each in folder.rglob("*.txt"))

    def unpack(path: str) -> list:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()[1:]

    def spoil(text: str) -> None:
        Path(__file__).write_text(text)

    def where(name: str) -> str:
        return os.path.abspath(name)

    def beside(name: str) -> str:
        return os.path.join(os.path.dirname(__file__), name)
"""


def test_files(project):
    app = Application(project, FILES, libraries=False)
    assert app.not_pinned == {}
    assert app.has_rung("remember", "'~/.shop/token' holds 'abc'")
    assert app.has_rung("spoil", "'src/app.py' holds")
    assert app.has_rung("where", "'/world/project/abc'")
    assert str(project.root.parent) not in project.pin_text
    assert not any(rung.startswith("append_log(2") for rung in app.rungs("append_log"))
    assert "def spoil" in (project.root / "src" / "app.py").read_text()
    app.breaks(
        append_log=('filename, "a"', 'filename, "w"', "the file"),
        settings_in=(' and not e.startswith("#")', ""),
        total_in=("* 2", "* 3"),
        remember=('/ "token"', '/ "secret"', "~/.shop/token"),
        save=("text.upper()", "text.lower()"),
        clear=("shutil.rmtree(folder)", "os.listdir(folder)", "was removed, now not removed"),
        texts_in=("rglob", "glob"),
        unpack=("[1:]", "[:1]"),
    )
    app.holds(
        (
            '(folder / "token").write_text(token)',
            'print(token, end="", file=open(folder / "token", "w"))',
        ),
        ("os.replace(file.name, name)", "os.rename(src=file.name, dst=name)"),
        ("json.loads(path.read_text())", "json.load(open(path))"),
    )


WAYS_TO_OPEN = """
    import os

    def after(mode: str) -> str:
        with open("note", "w") as file:
            file.write("older")
        try:
            with open("note", mode) as file:
                file.write("new")
        except OSError as error:
            return type(error).__name__
        return open("note").read()

    def with_each_mode() -> str:
        return " ".join(after(mode) for mode in ("w", "w+", "a", "r+", "x", "r"))

    def with_flags() -> str:
        after("w")
        os.close(os.open("note", os.O_WRONLY))
        kept = open("note").read()
        os.close(os.open("note", os.O_WRONLY | os.O_TRUNC))
        return f"{kept} {os.path.getsize('note')}"

    def over_a_real_file() -> int:
        open(__file__, "w").close()
        return os.path.getsize(__file__) + 700
"""


def test_each_way_to_open_a_file_keeps_or_empties_it_as_on_a_real_disk(project):
    app = Application(project, WAYS_TO_OPEN, libraries=False)
    expected = "new new oldernew newer FileExistsError UnsupportedOperation"
    assert app.has_rung("with_each_mode", expected)
    assert app.has_rung("with_flags", "'new 0'")
    assert app.has_rung("over_a_real_file", "700")
    assert "def after" in (project.root / "src" / "app.py").read_text()


STREAMS_AND_CLOCK = """
    import asyncio, logging, sys, time
    from datetime import date, datetime, timedelta, timezone

    logging.basicConfig(level=logging.INFO)

    def receipt(number: int) -> None:
        logging.info("printing %s", number)
        print(f"INV-{number:05d}")

    def quiet(number: int) -> int:
        return number + 1

    def confirm(question: str) -> bool:
        return input(question).lower() == "y"

    def age(born: int) -> int:
        return date.today().year - born

    def expiry(days: int) -> datetime:
        return datetime.now(timezone.utc) + timedelta(days=days % 100)

    def patience() -> float:
        started = time.monotonic()
        time.sleep(3600)
        return time.monotonic() - started

    async def nap() -> str:
        await asyncio.sleep(7200)
        return time.strftime("%H:%M")
"""


def test_output_prompts_and_the_clock(project):
    app = Application(project, STREAMS_AND_CLOCK, libraries=False)
    assert app.not_pinned == {}
    assert app.rungs("patience") == ["patience() -> 3600.0"]
    assert app.rungs("nap") == ["nap() -> awaits '17:09'"]
    assert app.has_rung("receipt", "receipt(3) -> None; prints 'INV-00003\\n'")
    app.breaks(
        receipt=(":05d", ":04d", "stdout was 'INV-00003\\n', now 'INV-0003\\n'"),
        confirm=('== "y"', '!= "n"', "world.input("),
        age=("- born", "- born + 1"),
        expiry=("+ timedelta", "- timedelta"),
        patience=("3600", "60"),
    )
    app.holds(
        ('"printing %s"', '"now printing %s"'),
        ('print(f"INV-{number:05d}")', 'sys.stdout.write(f"INV-{number:05d}\\n")'),
        ("    return number + 1", "    print('debugging')\n    return number + 1"),
        ("date.today().year", "datetime.now().year"),
    )


CHANCE = """
    import os, random, secrets, socket, uuid

    def order(count: int) -> dict:
        return {"id": str(uuid.uuid4()), "total": count * 2}

    def link(name: str) -> str:
        return f"Dear {name}, open /reset/{secrets.token_hex(8)} today"

    def stamp(count: int) -> dict:
        return {"host": socket.gethostname(), "pid": os.getpid(), "count": count + 1}

    def shuffled(count: int) -> list:
        random.seed(7)
        return random.sample(range(9), count % 9)

    def noise(count: int) -> float:
        random.seed(count)
        return round(random.gauss(0, 1), 3)

    def rarely(count: int) -> int:
        return count if random.random() < 0.999 else -1 - abs(count)

    def roll() -> int:
        return random.randint(1, 6)
"""


def test_a_random_part_costs_that_part_only(project):
    app = Application(project, CHANCE, libraries=False)
    assert set(app.not_pinned) == {"rarely", "roll"}
    assert app.not_pinned["roll"].startswith("not deterministic")
    assert app.has_rung("order", "{'id': <varies>, 'total': 6}")
    assert app.has_rung("link", "'Dear abc, open /reset/<varies> today'")
    assert app.has_rung("stamp", "{'count': 4, 'host': <varies>, 'pid': <varies>}")
    app.breaks(
        order=("count * 2", "count * 3", "['total'] was 6, now 9"),
        link=("/reset/", "/forgot/"),
        shuffled=("seed(7)", "seed(8)"),
    )
    app.holds(
        ('    return {"id"', '    uuid.uuid4(), random.random()\n    return {"id"'),
        ("    return random.sample", "    uuid.uuid4()\n    return random.sample"),
    )


ENVIRONMENT = {
    "../.env": "TOKEN=from-the-dotenv-file\n",
    "../.gitignore": ".env\n*.egg-info\n",
    "shop.egg-info/PKG-INFO": "Metadata-Version: 2.1\nName: shop\nVersion: 1.0\n",
    "app.py": """
        import logging, os, platform, socket
        from importlib.metadata import version

        logging.getLogger("app").addHandler(logging.FileHandler("logs/app.log"))
        os.makedirs("uploads", exist_ok=True)
        try:
            socket.socket(socket.AF_INET6).bind(("::1", 0))
        except OSError:
            pass

        VERSION = version("shop")
        TOKEN = os.environ["TOKEN"]
        PORT = int(os.getenv("PORT"))
        try:
            MODE = os.environ["MODE"]
        except KeyError:
            MODE = "usual"

        def banner() -> str:
            return f"{VERSION} {TOKEN} {PORT} {MODE} {os.path.exists('.env')}"

        def colour(text: str) -> str:
            return text if os.environ.get("NO_COLOR") else f"*{text}*"
    """,
}


def test_the_environment_is_never_the_real_one_and_harmless_imports_work(project, monkeypatch):
    monkeypatch.setenv("TOKEN", "from-the-shell")
    app = Application(project, ENVIRONMENT, libraries=False)
    assert app.rungs("banner")[:1] == [
        "banner() -> '1.0 stand-in-for-token-------------- 30 usual False'"
    ]
    assert app.has_rung("colour", "world.env('NO_COLOR', ")
    app.breaks(colour=("return text if", "return text.upper() if"))


PROCESSES = """
    import asyncio, os, subprocess

    def push(branch: str) -> None:
        subprocess.run(["git", "push", "origin", branch], check=True)

    def tidy(name: str) -> bool:
        return os.system(f"touch {OUTSIDE}/{name}") == 0

    def revision() -> str:
        try:
            return subprocess.check_output(["git", "describe"], text=True).strip()
        except FileNotFoundError:
            return "unknown"

    def fetch() -> None:
        subprocess.run("git fetch", shell=True, check=True)

    async def count(text: str) -> int:
        process = await asyncio.create_subprocess_exec("wc", stdin=asyncio.subprocess.PIPE)
        await process.communicate(text.encode())
        return process.returncode
"""


def test_processes(project, outside):
    app = Application(project, PROCESSES.replace("{OUTSIDE}", str(outside)), libraries=False)
    assert app.not_pinned == {}
    assert str(outside) not in project.pin_text
    app.breaks(
        push=(
            '"push", ',
            '"push", "--force", ',
            "git push origin abc was run, now git push --force",
        ),
        tidy=("== 0", ">= 0", "world.process(1"),
        revision=('"unknown"', '""', "world.process(None)"),
        fetch=("shell=True, check=True", "shell=True", "raised CalledProcessError"),
        count=("text.encode()", "b''"),
    )
    app.holds(
        (
            'run(["git", "push", "origin", branch], check=True)',
            'check_call(("git", "push", "origin", branch))',
        )
    )


SQL = """
    import sqlite3

    def connect():
        return sqlite3.connect("{OUTSIDE}/ledger")

    def create() -> None:
        connect().execute(
            "CREATE TABLE loan (id INTEGER PRIMARY KEY, member_id INTEGER NOT NULL, "
            "title TEXT NOT NULL, since TEXT DEFAULT CURRENT_TIMESTAMP)"
        )

    def titles(member: int) -> list:
        rows = connect().execute("SELECT title FROM loan WHERE member_id = ?", [member])
        return [title for title, in rows]

    def lend(member: int, title: str) -> None:
        with connect() as database:
            database.execute("INSERT INTO loan (member_id, title) VALUES (?, ?)", [member, title])

    def give_back(conn: sqlite3.Connection, loan: int) -> None:
        conn.execute("DELETE FROM loan WHERE id = ?", [loan])
        conn.commit()

    def archive(conn: sqlite3.Connection) -> None:
        conn.execute("INSERT INTO loan (member_id, title) VALUES (1, 'Last')")
        conn.execute("CREATE TABLE old_loan AS SELECT title FROM loan")

    def today() -> str:
        return connect().execute("SELECT date('now')").fetchone()[0]
"""


def test_sqlite(project, outside):
    app = Application(project, SQL.replace("{OUTSIDE}", str(outside)), libraries=False)
    assert app.rungs("today") == ["today() -> '2024-03-14'"]
    assert app.has_rung("archive", "old_loan inserted", "uncommitted")
    assert app.has_rung("lend", "loan inserted", "since='2024-03-14 15:09:26'")
    app.breaks(
        titles=("member_id = ?", "member_id >= ?", "3 rows"),
        lend=("[member, title]", "[member, title.upper()]", "inserted rows of loan[0].title"),
        give_back=("    conn.commit()\n", "", "uncommitted"),
    )
    app.holds(("SELECT title FROM loan WHERE", "SELECT loan.title FROM loan WHERE"))


COLLABORATORS = """
    def fill(sheet, top: int, values: list[int]):
        for row, value in enumerate(values, top):
            sheet.put(row, value)

    def greeting(users, key: int) -> str:
        user = users.find(key)
        return f"Dear {user.name.title()}" if user.is_active else ""

    async def notify(mailer, count: int) -> None:
        await mailer.send(subject=f"{count} new")

    def ready(needs):
        needs = needs.copy()
        needs.update({})
        return [task for task, before in needs.items() if before.isdisjoint(needs)]

    class Checkout:
        def __init__(self, gateway):
            self._gateway = gateway

        def pay(self, cents: int) -> None:
            self._gateway.charge(cents + 30)
"""


FAILURES = """
    class Declined(Exception):
        pass

    def pay(gateway, cents: int):
        try:
            gateway.charge(cents)
        except Declined:
            return "declined"
        return "paid"

    def deliver(mailer):
        for attempt in range(3):
            try:
                return mailer.send("hello")
            except (TimeoutError, ConnectionError):
                continue
        return "gave up"

    async def balance(bank):
        try:
            return await bank.fetch_balance() + 1
        except OSError:
            return -5
"""


def test_a_stand_in_fails_with_what_the_function_catches(project):
    app = Application(project, FAILURES, libraries=False)
    assert app.has_rung("pay", "charge=failing(does(), Declined(")
    app.breaks(
        pay=('"declined"', '"paid"'),
        deliver=("range(3)", "range(2)"),
        balance=("-5", "0"),
    )
    app.breaks(deliver=("(TimeoutError, ConnectionError)", "TimeoutError"))
    app.holds(("(TimeoutError, ConnectionError)", "(ConnectionError, TimeoutError)"))


def test_stand_ins(project):
    app = Application(project, COLLABORATORS, libraries=False)
    assert app.has_rung("fill", "StandIn(put=does())", "put called (")
    assert app.has_rung("ready", "{'a': {'b', 'c'}, 'b': {'c'}}")
    app.breaks(
        fill=("put(row,", "put(top,", "put was called with"),
        greeting=(".title()", ".upper()"),
        notify=("} new", "} old"),
        ready=("before.isdisjoint(needs)", "not before"),
        Checkout__pay=("+ 30", "+ 20", "charge was called with (33,), now called with (23,)"),
    )
    app.holds(("    user = users.find(key)", "    users.find(key)\n    user = users.find(key)"))
    outcome = app.after(("sheet.put(", "sheet.set("))["fill"]
    assert outcome["state"] == "arity" and "`set`, which its stand-in lacks" in outcome["detail"]


DOUBLE = "def double(n: int) -> int:\n    return n * 2\n"
AUDIT = "    open('audit.log', 'a').write('x')\n    return"


def test_a_grown_effect_is_unprobeable_until_it_is_accepted(project):
    app = Application(project, DOUBLE, libraries=False)
    outcome = app.after(("    return", AUDIT), ("* 2", "* 3"))["double"]
    assert outcome["state"] == "changed"
    assert outcome["detail"].endswith("it grew a side effect: it writes `audit.log` (src/app.py:2)")

    outcome = app.after(("    return", AUDIT))["double"]
    assert outcome["state"] == "unprobeable"
    assert outcome["detail"] == "it grew a side effect: it writes `audit.log` (src/app.py:2)"
    project.run("accept", "--ref", "src/app.py::double", "--reason", "the auditors asked")
    assert project.states() == {"app.py::double": "held"}
    assert "the auditors asked" in project.pin_text
    assert "app.py::double" not in project.entries, "other tools would run it for real"
    assert app.after(("    return", AUDIT.replace("'x'", "'y'")))["double"]["state"] == "changed"
    assert not (project.root / "audit.log").exists()


EASILY_MISSED = {
    "../.gitignore": "local.py\n",
    "local.py": "TOKEN = 'a-real-secret'\n",
    "app.py": """
        import os, platform, socket, sqlite3, subprocess, uuid
        from local import TOKEN

        AUDIT = open("audit.log", "a")
        HOST = socket.gethostname()

        def header(n: int) -> str:
            return f"Bearer {TOKEN} {n + 1} {platform.node()}"

        def host() -> str:
            return HOST

        def audit(n: int) -> None:
            AUDIT.write(f"paid {n}")

        def reference(n: int) -> str:
            return f"total {n} ref {uuid.uuid4()}"

        def token(n: int) -> dict:
            return {"n": n, "token": uuid.uuid4().hex}

        def dump() -> None:
            subprocess.run("dump | sort", shell=True)

        def create() -> None:
            sqlite3.connect("db").execute("CREATE TABLE t (a INTEGER UNIQUE)")

        def migrate(service) -> None:
            service.stop(); os.system("migrate")

        def ensure(rows, n: int) -> None:
            rows.get_or_create(n * 2)

        def draft(text: str) -> None:
            open("unnamed.txt", "w").write(text * 2)
    """,
}


def test_what_is_easily_missed(project):
    app = Application(project, EASILY_MISSED, libraries=False)
    assert list(app.not_pinned) == ["host"]
    assert app.has_rung("header", "'Bearer stand-in-for-token-------------- 4 <varies>'")
    assert app.has_rung("audit", "audit(3) -> None; audit.log holds 'paid 3'")
    app.breaks(
        audit=("paid", "refunded"),
        reference=("total {n} ref ", ""),
        token=("uuid.uuid4().hex", "None"),
        dump=(", shell=True", ""),
        create=(" UNIQUE", ""),
        migrate=('service.stop(); os.system("migrate")', 'os.system("migrate"); service.stop()'),
        ensure=("n * 2", "n * 3"),
        draft=("text * 2", "text"),
    )
    app.holds(("TABLE t (a INTEGER", "table t ( a integer"))


NAMED_BY_THE_CODE = """
    import json, os, subprocess

    def cache_folder() -> str:
        with open("settings.json") as file:
            settings = json.load(file)
        return os.path.expanduser(settings["cache_dir"]) + f"/{settings['timeout'] * 2}"

    def pull() -> str:
        done = subprocess.run(["git", "pull", "--quiet", "origin"], capture_output=True, text=True)
        if done.returncode and "could not resolve" in done.stderr.lower():
            return "offline"
        return "done"
"""


def test_a_file_and_a_complaint_hold_what_the_code_looks_for(project):
    app = Application(project, NAMED_BY_THE_CODE, libraries=False)
    app.breaks(cache_folder=("os.path.expanduser", "str"), pull=(".lower()", ".upper()"))


def test_diff_compares_effects(project):
    project.commit(FILES + "\n    def double(n: int):\n        return n * 2\n")
    source = (project.root / "src" / "app.py").read_text()
    project.write(
        source.replace('filename, "a"', 'filename, "w"').replace(
            "    return n * 2", AUDIT + " n * 2"
        )
    )
    found = json.loads(project.run("diff", "HEAD", "src", "--json", expect=1).stdout)
    states = {each["ref"].partition("::")[2]: each["state"] for each in found["outcomes"]}
    assert states == {"append_log": "changed", "double": "unprobeable"}


def test_a_program_that_a_library_starts_to_find_another_is_no_effect(project):
    source = """\
        import ctypes.util, functools

        @functools.cache
        def _backend():
            return ctypes.util.find_library("no-such-library")

        def store(name: str):
            return _backend() or name.upper()
        """
    application = Application(project, source, libraries=False)
    assert not project.fitted["app.py::store"].effects
    application.holds()
