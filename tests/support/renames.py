"""A small shop in which everything has a name of its own, so that any can be renamed as text."""

import re

MODELS = """\
import enum
from dataclasses import dataclass

class Tier(enum.Enum):
    BASIC = 1
    GOLD = 2

class BadAmount(ValueError):
    def __init__(self, refused: int):
        super().__init__("no")
        self.refused = refused

@dataclass
class Line:
    cents: int
    qty: int = 1

    def subtotal(self) -> int:
        return self.cents * self.qty

class Cart:
    def __init__(self, tier: Tier = Tier.BASIC):
        self.tier = tier
        self.lines: list[Line] = []

    def put(self, cents: int, *, times: int = 1) -> None:
        if cents < 0:
            raise BadAmount(cents)
        self.lines.append(Line(cents, qty=times + 0))

    def due(self, *, vat: int = 20) -> int:
        net = sum(each.subtotal() for each in self.lines)
        return _with_tax(net - 5 * (self.tier is Tier.GOLD), vat)

def _with_tax(net: int, rate: int) -> int:
    return net * (100 + rate) // 100
"""
ORDERS = """\
from shop.models import Cart, Line, Tier

LIMIT = 300

def starter(gold: bool) -> Cart:
    cart = Cart(Tier.GOLD if gold else Tier.BASIC)
    cart.put(250, times=2)
    return cart

def doubled(line: Line) -> Line:
    return Line(line.cents, qty=line.qty * 2)

def catalogue() -> list[Line]:
    return [Line(each * 7, qty=each % 5) for each in range(LIMIT)]
"""
SHOP = {"shop/__init__.py": "", "shop/models.py": MODELS, "shop/orders.py": ORDERS}
SETTINGS = """\
[tool.ladderpin]
budget = 30
calls = {"src/shop/models.py::Cart.due" = "x = Cart(); x.put(77, times=3); x.due(vat=7)"}
"""
NAMES = (
    *("Tier", "GOLD", "BadAmount", "refused", "Line", "qty", "cents", "subtotal", "Cart", "tier"),
    *("lines", "put", "times", "due", "vat", "_with_tax", "LIMIT", "starter", "doubled"),
    *("catalogue", "models", "orders", "shop"),
)
BUGS = (
    ("100 + ", "100 - "),
    ("- 5 *", "- 6 *"),
    (" + 0", " + 1"),
    (" * 2)", " * 3)"),
    ("% 5", "% 6"),
    (" < 0", " < -9999"),
    ("= 2\n", "= 3\n"),
)


def with_names(files, names):
    """In the files, and in their paths."""

    def anew(text):
        return re.sub(r"\w+", lambda found: names.get(found[0], found[0]), text)

    return {anew(path): anew(text) for path, text in files.items()}


def with_a_bug(files, old, new):
    assert sum(text.count(old) for text in files.values()) == 1
    return {path: text.replace(old, new) for path, text in files.items()}


def replace_files(project, files):
    """Those under src/."""
    src = project.root / "src"
    project.write({each.relative_to(src).as_posix(): None for each in src.rglob("*.py")})
    return project.write(files)


def rename(project, **names):
    """Everywhere under src/, as an editor would."""
    src = project.root / "src"
    files = {each.relative_to(src).as_posix(): each.read_text() for each in src.rglob("*.py")}
    return replace_files(project, with_names(files, names))
