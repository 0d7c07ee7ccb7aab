"""How an answer is spelled in a pin and on the wire."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Optional

from .refusals import Refusal
from .source import digest_of_text
from .text import shorten

LONGEST = 160


def abridge(text: str) -> str:
    if len(text) <= LONGEST:
        return text
    digest = hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]
    return f"{text[: LONGEST - 40]}... #{digest}"


FIRST_ITEMS = 16

LONGEST_WHOLE = 20_000
JSON, HASHED, NOT_JSON, RAISED = "V:", "V#", "X:", "E:*"
"""assay's spellings, for the shared ladder."""
FITTED = "F:"
"""Starts the code of an answer on a fitted ladder."""
ARROW = " -> "
"""Parts a fitted call from its answer."""


def answers_checksum(codes: Sequence[str]) -> str:
    return digest_of_text("\0".join(codes))[:24]


@dataclass(frozen=True)
class Answer:
    code: str = ""
    """As a pin spells it, such as `V:"a"` or `F:'a'`. Empty when there is no answer."""
    error: str = ""
    """The name of the exception, if the call raised."""
    whole: str = ""
    """The text behind a code that holds a digest."""
    refusal: Optional[Refusal] = None
    """Why there is no answer, if the call was asked for."""


def fitted(text: str, error: str = "") -> Answer:
    short = abridge(text)
    return Answer(FITTED + short, error, shorten(text, LONGEST_WHOLE) if short != text else "")


def is_fitted(code: str) -> bool:
    return code.startswith(FITTED)


def is_json(code: str) -> bool:
    return code.startswith(JSON)


def is_hashed(code: str) -> bool:
    return code.startswith(HASHED)


def is_not_json(code: str) -> bool:
    return code.startswith(NOT_JSON)


def is_abridged(code: str) -> bool:
    return is_hashed(code) or bool(re.search(r"\.\.\. #\w{12}$", code))


def is_shared(code: str) -> bool:
    return code.startswith((JSON, HASHED, NOT_JSON, "E:")) and len(code) > 2


def text_of(code: str) -> str:
    """What follows its prefix."""
    return code[2:]


def whole_text(answer: Answer) -> str:
    return answer.whole or text_of(answer.code)


def raises(code: str) -> bool:
    return code == RAISED or code.startswith(FITTED + "raises ")
