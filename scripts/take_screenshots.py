"""Takes the README's screenshot in real VS Code. With a folder, saves every screen there instead.

.venv/bin/python scripts/take_screenshots.py [FOLDER]
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import expect

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from support import vscode
from support.project import FOLDER, PIN, REPOSITORY, Project

THEMES = {"dark": "Default Dark Modern", "light": "Default Light Modern"}


def tour(window, shop, save):
    window.open(shop.root, shop.root / "src/shop/text.py")
    window.show_view()
    window.says("no pin")
    save("welcome")
    window.page.get_by_role("button", name="Pin This Workspace").click()
    expect(window.toasts).to_contain_text("pinning")
    save("pinning")
    expect(window.status).to_contain_text("held")
    window.command("Notifications: Clear All Notifications")
    held = window.tree.filter(has_text="Held")
    held.click()
    expect(window.tree.filter(has_text="small edits").first).to_be_visible()
    save("strength")
    held.click()
    prices = (shop.root / "src/shop/prices.py").read_text()
    shop.write({"shop/prices.py": prices.replace("def gross(net)", "def gross(net, rate)")})
    window.replace('"-"', '"_"')
    expect(window.lens("Accept")).to_be_visible()
    expect(window.status).to_contain_text("1 not settled")
    window.tree.filter(has_text="Not pinned").click()
    expect(window.hover("slugify")).to_contain_text("Pinned")
    save("warning")
    window.page.keyboard.press("Escape")
    window.quick_fix("slugify", "Accept this change")
    expect(window.picker).to_contain_text("was")
    save("accept")
    window.page.keyboard.press("Escape")
    window.command("ladderpin: Accept All Changes in the Workspace")
    expect(window.picker).to_contain_text("Accept these changes?")
    save("accept-all")
    window.page.keyboard.press("Escape")
    window.lens("changed").click()
    expect(window.page.locator(".monaco-diff-editor .line-insert").first).to_be_visible()
    save("diff")
    window.command("Welcome: Open Walkthrough")
    window.picker.locator("input[type=text]").fill("ladderpin")
    window.picker.get_by_text("Get started with ladderpin").click()
    expect(window.page.get_by_text("Pin your project").first).to_be_visible()
    save("walkthrough")
    shop.pin_path.write_text("{")
    window.says("nothing compared")
    save("bad-pin")


def take(theme, targets):
    with tempfile.TemporaryDirectory() as scratch:
        example = REPOSITORY / "examples" / "shop"
        shop = Project(
            shutil.copytree(example, Path(scratch, "shop"), ignore=lambda *_: [PIN, FOLDER])
        )
        settings = {"workbench.colorTheme": THEMES[theme], "window.commandCenter": False}
        size = {"viewport": {"width": 1280, "height": 640}, "device_scale_factor": 1.5}
        with vscode.running(Path(scratch, "home"), settings, **size) as window:

            def save(screen):
                if path := targets(screen):
                    window.page.wait_for_timeout(700)
                    window.page.screenshot(path=path)

            tour(window, shop, save)


if __name__ == "__main__":
    if sys.argv[1:]:
        for name in THEMES:
            take(name, lambda screen, name=name: Path(sys.argv[1], f"{name}-{screen}.png"))
    else:
        take("dark", {"warning": REPOSITORY / "docs" / "warning.png"}.get)
