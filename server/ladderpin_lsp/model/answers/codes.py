"""A code is an answer as a pin, a message and `--json` hold it: a prefix, and then its text."""

from collections.abc import Iterable
from dataclasses import field
from typing import Optional

from ..breakage import Breakage
from ..error_details import ErrorDetails
from ..frozen import frozen
from ..refusals import NO_ANSWER, Refusal
from ..source import digest_of_text
from . import parser, printer
from .abridge import ROOM, abridged
from .tree import Observed, Raised, Verbatim

JSON, HASHED, NOT_JSON, RAISED = "V:", "V#", "X:", "E:*"
"""assay's spellings, for the shared ladder."""
FITTED = "F:"
ARROW = " -> "
"""Parts a fitted call from its answer."""
LONGEST_SHARED_TEXT = 20_000
_LONGEST_WHOLE = 400_000
_RAISING = (f"{FITTED}raises ", *(f"{FITTED}{each} raises " for each in printer.MANNERS))


@frozen
class Answer:
    code: str = ""
    """Such as `V:"a"` or `F:'a'`. Empty when there is no answer."""
    error: str = ""
    """The name of the exception, if the call raised."""
    whole: str = ""
    """The text behind a code that holds a digest, unless that is very long."""
    refusal: Optional[Refusal] = None
    """Why there is no answer, if the call was asked for."""
    unseen: str = ""
    """Words for a part of it that could not be read."""
    grown: str = ""
    """Words for an effect that it had, of a kind that the pin does not know of."""
    breakage: Optional[Breakage] = None
    """If what it raised may be no answer."""
    details: Optional[ErrorDetails] = field(default=None, compare=False)
    """Of an exception that the pin does not have. Answers are equal whatever these are."""


def no_answer(answer: Answer) -> Optional[Refusal]:
    """If what it raised says more about its surroundings than about the function."""
    if answer.error not in NO_ANSWER:
        return None
    why, breakage = f"{NO_ANSWER[answer.error]} ({answer.error})", answer.breakage
    if breakage and breakage.wanted:
        why = f"could not import `{breakage.wanted}`"
    if breakage and breakage.is_in_the_application:
        why = f"has no application to run in: making that raised {breakage.error}"
        why += f" for `{breakage.wanted}`" if breakage.wanted else ""
    return Refusal(why, breakage=breakage)


def fitted(observed: Observed, unseen: str = "", room: int = ROOM, grown: str = "") -> Answer:
    text = printer.spell_answer(observed)
    error = observed.ending.type if isinstance(observed.ending, Raised) else ""
    if len(text) <= room:
        return Answer(FITTED + text, error, unseen=unseen, grown=grown)
    code = FITTED + printer.spell_answer(abridged(observed, room))
    whole = text if len(text) <= _LONGEST_WHOLE else ""
    return Answer(code, error, whole, unseen=unseen, grown=grown)


def observed_in(text: str) -> Observed:
    """The tree of a fitted answer's text. One that is not in the grammar stays as it is."""
    try:
        return parser.parse_answer(text)
    except parser.NotAnAnswer:
        return Observed(Verbatim(text))


def text_of(code: str) -> str:
    """What follows its prefix."""
    return code[2:]


def whole_text(answer: Answer) -> str:
    return answer.whole or text_of(answer.code)


def is_fitted(code: str) -> bool:
    return code.startswith(FITTED)


def is_json(code: str) -> bool:
    return code.startswith(JSON)


def is_hashed(code: str) -> bool:
    return code.startswith(HASHED)


def is_not_json(code: str) -> bool:
    return code.startswith(NOT_JSON)


def is_shared(code: str) -> bool:
    return code.startswith((JSON, HASHED, NOT_JSON, "E:")) and len(code) > 2


def raises(code: str) -> bool:
    return code == RAISED or code.startswith(_RAISING)


def error_in(code: str) -> str:
    """Gives the name of the exception in which a fitted answer ends, if it ends in one."""
    ending = observed_in(text_of(code)).ending if is_fitted(code) and raises(code) else None
    return ending.type if isinstance(ending, Raised) else ""


def checksums(codes: Iterable[str]) -> tuple[str, ...]:
    """Answers can be long, and these are enough to tell whether one has come again."""
    return tuple(digest_of_text(code)[:16] for code in codes)
