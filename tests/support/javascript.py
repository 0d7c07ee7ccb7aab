import json
import shlex
from dataclasses import asdict
from pathlib import Path

from ladderpin_lsp.agent.shared_ladder import LADDERS

from .tools import program

MAKE_SLUG = (
    "export function makeSlug(title) {\n  return title.toLowerCase().replaceAll(' ', '-');\n}\n"
)


def js_prober(folder):
    ladders = folder / "ladders.json"
    ladders.write_text(json.dumps({each.arity: asdict(each) for each in LADDERS}))
    return shlex.join(
        [program("node"), str(Path(__file__).with_name("js_prober.mjs")), str(ladders)]
    )
