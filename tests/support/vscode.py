"""Real VS Code (code-server on loopback) with the built .vsix, driven through Chromium."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from urllib.parse import urlencode

import filelock
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect, sync_playwright

from . import tools
from .project import REPOSITORY, wait_until

EXTENSION = REPOSITORY / "vscode-extension"
_QUIET = {
    "workbench.startupEditor": "none",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.tips.enabled": False,
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
    "chat.disableAIFeatures": True,
    "extensions.ignoreRecommendations": True,
    "editor.stickyScroll.enabled": False,
    "editor.scrollBeyondLastLine": False,
    "editor.minimap.enabled": False,
    "editor.autoSurround": "never",
    "editor.autoClosingQuotes": "never",
    "workbench.reduceMotion": "on",
    "files.autoSave": "off",
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
}
_NO_BACKGROUND_TRAFFIC = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
expect.set_options(timeout=40_000)


def vsix():
    """Built by the documented command, and again whenever a file that goes into it changes."""
    listing = ("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = tools.sh(*listing, "server", "vscode-extension", cwd=REPOSITORY).split("\0")
    files = [REPOSITORY / name for name in sorted(names) if (REPOSITORY / name).is_file()]
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12]

    def build(folder):
        with filelock.FileLock(tools.CACHE / "npm.lock"):
            npm, installed = tools.program("npm"), EXTENSION / "node_modules/.package-lock.json"
            locked_at = (EXTENSION / "package-lock.json").stat().st_mtime
            if not installed.exists() or installed.stat().st_mtime < locked_at:
                tools.sh(npm, "ci", cwd=EXTENSION)
            tools.sh("npm", "run", "package", cwd=EXTENSION)
            folder.mkdir()
            shutil.copy(max(EXTENSION.glob("ladderpin-*.vsix"), key=os.path.getmtime), folder)

    return next(tools.cached(f"vsix-{digest}", build).glob("*.vsix"))


@contextlib.contextmanager
def running(home, settings=None, trust=True, extensions=(), **page_options):
    """`trust=False` leaves Workspace Trust on, and so every new folder untrusted."""
    prefix = tools.conda_forge("code-server", "code-server=4.114")
    chromium, package = tools.chromium(), vsix()
    (home / "data" / "User").mkdir(parents=True)
    (home / "data" / "User" / "settings.json").write_text(
        json.dumps({**_QUIET, **(settings or {})})
    )
    environment = {**os.environ, "HOME": str(home), "EXTENSIONS_GALLERY": "{}"}
    environment.pop("VIRTUAL_ENV", None)
    environment["NODE_COMPILE_CACHE"] = str(tools.CACHE / "compiled-by-node")
    command = [
        *(prefix / "bin" / "node", prefix / "share/code-server/out/node/entry.js"),
        *("--user-data-dir", home / "data", "--extensions-dir", home / "extensions"),
        *("--disable-telemetry", "--disable-update-check"),
    ]
    shutil.copytree(_installed(package, command[:2]) / "extensions", home / "extensions")
    for each in extensions:
        tools.sh(*command, "--install-extension", each, env=environment)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command += ["--bind-addr", f"127.0.0.1:{port}", "--auth", "none", "--disable-proxy"]
    command += ["--ignore-last-opened", *["--disable-workspace-trust"] * trust]
    with (
        (home / "code-server.log").open("w") as log,
        subprocess.Popen(
            command, env=environment, stdout=log, stderr=log, start_new_session=True
        ) as server,
        sync_playwright() as playwright,
    ):
        try:
            wait_until(lambda: "HTTP server listening" in (home / "code-server.log").read_text())
            browser = playwright.chromium.launch(
                executable_path=chromium, args=[*_NO_BACKGROUND_TRAFFIC, "--disable-gpu"]
            )
            page = browser.new_page(**{"viewport": {"width": 1400, "height": 800}, **page_options})
            page.set_default_timeout(60_000)
            try:
                yield Window(page, port, server.pid)
            except BaseException:
                if not page.is_closed():
                    page.screenshot(path=home / "failure.png")
                raise
        finally:
            os.killpg(server.pid, signal.SIGKILL)


def _installed(package, code_server):
    """Once, since it takes as long as many a test."""

    def install(folder):
        places = ("--user-data-dir", folder / "data", "--extensions-dir", folder / "extensions")
        environment = {**os.environ, "HOME": str(folder), "EXTENSIONS_GALLERY": "{}"}
        tools.sh(*code_server, *places, "--install-extension", package, env=environment)
        tools.sh(sys.executable, "-m", "compileall", "-q", folder / "extensions")

    return tools.cached(f"installed-{package.parent.name}", install)


def words(text):
    """Editor text holds non-breaking spaces."""
    return re.compile(r"\s".join(map(re.escape, text.split(" "))))


class Window:
    def __init__(self, page, port, pid):
        self.page = page
        self.pid = pid
        self._host = f"127.0.0.1:{port}"
        self.squiggles = page.locator(".squiggly-warning")
        self.status = page.locator('.statusbar-item[id^="ladderpin."]')
        self.picker = page.locator(".quick-input-widget:visible")
        self.toasts = page.locator(".notification-toast")
        self.tree = page.locator(".sidebar .monaco-list-row")

    def open(self, folder, file, kind="folder"):
        payload = json.dumps([["openFile", f"vscode-remote://{self._host}{file}"]])
        self.page.goto(f"http://{self._host}/?{urlencode({kind: folder, 'payload': payload})}")
        expect(self.status).to_be_visible()

    def says(self, text):
        """All that the status item has after the product's name."""
        expect(self.status).to_have_text(f"ladderpin: {text}")

    def command(self, title):
        def type_it():
            # Whatever takes the focus meanwhile closes the palette.
            self.page.keyboard.press("F1")
            with contextlib.suppress(PlaywrightTimeout):
                self.picker.locator("input[type=text]").fill(f">{title}", timeout=5000)
                return True

        wait_until(type_it)
        row = self.picker.locator(".monaco-list-row.focused")
        expect(row).to_contain_text(title)
        self.page.keyboard.press("Enter")

    def show_view(self):
        self.page.locator('.activitybar [aria-label^="ladderpin"]').first.click()

    def token(self, text):
        return self.page.locator(".view-lines .view-line span span", has_text=words(text)).first

    def replace(self, old, new):
        """Select the first `old` with the editor's own search, type over it and save."""
        self.page.locator(".editor-instance .view-lines").click(position={"x": 600, "y": 8})
        self.page.keyboard.press("Control+f")
        self.page.locator(".find-widget.visible textarea").first.fill(old)
        expect(self.page.locator(".find-widget .matchesCount")).to_contain_text(" of ")
        self.page.locator(".find-widget .codicon-widget-close").click()
        self.page.keyboard.insert_text(new)
        self.page.keyboard.press("Control+s")

    def replace_all(self, old, new, save=True):
        self.page.locator(".editor-instance .view-lines").click(position={"x": 500, "y": 8})
        self.page.keyboard.press("Control+h")
        self.page.locator(".find-widget.visible .find-part textarea").first.fill(old)
        self.page.locator(".find-widget.visible .replace-part textarea").first.fill(new)
        expect(self.page.locator(".find-widget .matchesCount")).to_contain_text(" of ")
        self.page.locator(".find-widget .codicon-find-replace-all").click()
        self.page.locator(".find-widget .codicon-widget-close").click()
        if save:
            self.page.keyboard.press("Control+s")

    def lens(self, text):
        return self.page.locator(".codelens-decoration a", has_text=words(text)).first

    def hover(self, name):
        self.token(name).click()
        self.command("Show or Focus Hover")
        return self.page.locator(".monaco-hover:visible")

    def wait_until_steady(self, marks, number):
        """News of a written file comes late, and clears findings until they are found again."""
        wait_until(lambda: all(self._count_after_a_moment(marks) == number for _ in range(30)))

    def _count_after_a_moment(self, marks):
        self.page.wait_for_timeout(100)
        return marks.count()

    def quick_fix(self, name, title):
        # A click elsewhere closes a hover, whereas Escape may go to a notification.
        self.page.locator(".editor-instance .margin").click(position={"x": 4, "y": 200})
        self.token(name).click()
        self.page.keyboard.press("Control+.")
        focused = self.page.locator(".action-widget .monaco-list-row.focused")
        expect(self.page.locator(".action-widget").first).to_contain_text(title)
        while title not in focused.inner_text():
            self.page.keyboard.press("ArrowDown")
        self.page.keyboard.press("Enter")

    def answer(self, text):
        box = self.picker.locator('input[placeholder^="Why"]')
        box.fill(text)
        box.press("Enter")
