"""The kinds of side effect, and the verbs by which an answer tells of each."""

FILES, OUTPUT, NETWORK, PROCESSES = "files", "output", "network", "processes"
DATABASE, SIGNALS = "database", "signals"

HOLDS, MADE, REMOVED = "holds", "made", "removed"
PRINTS = "prints"
SENT, RUN, CALLED = "sent", "run", "called"
INSERTED, UPDATED, DELETED, UNCOMMITTED = "inserted", "updated", "deleted", "uncommitted"
CREATED = "created"
STDOUT, STDERR = "stdout", "stderr"

KIND_OF = {
    **dict.fromkeys((HOLDS, MADE, REMOVED), FILES),
    **dict.fromkeys((CREATED, INSERTED, UPDATED, DELETED, UNCOMMITTED), DATABASE),
    PRINTS: OUTPUT,
    SENT: NETWORK,
    RUN: PROCESSES,
}
"""The calls on a stand-in have no kind: the rung that names it always asks for them."""

IN_ORDER = (SENT, RUN, CALLED)
"""These happen one after another. The other verbs say how things stand once the call is over."""

AS_TEXT = "<as text>"
"""Asks for answers as an earlier release spelled them."""
ROUTES = "<routes>"
"""A key of a ladder's fields, if its calls look a URL up and so import all the views."""
ASKED = "<effects>"
"""Among the fields that a ladder reads, the kinds of effect that are part of its answers."""

TABLES = "<module>"
"""Among those fields, the tables of its module that the function changes."""

COPIES = "<copies>"
"""Among those fields, the ways in which it gave its caller a copy on every rung."""
ARGUMENTS, ARGUMENT_PARTS = "arguments", "argument-parts"
"""Neither the result nor `self` follows a later change to an argument, or to a part of one."""
RESULTS, RESULT_PARTS = "results", "result-parts"
"""A second call gives another list, dict or set, or others inside its result."""
ALL_COPIES = (ARGUMENT_PARTS, ARGUMENTS, RESULT_PARTS, RESULTS)
SHARES = "shares"
"""The verb for one that is no copy. To start sharing is a change, and to stop is none."""

_SENTENCES = {
    HOLDS: "writes `{}`",
    MADE: "makes the folder `{}`",
    REMOVED: "removes `{}`",
    SENT: "sends `{}`",
    RUN: "runs `{}`",
    CREATED: "creates the table `{}`",
    INSERTED: "inserts into the table `{}`",
    UPDATED: "updates the table `{}`",
    DELETED: "deletes from the table `{}`",
    UNCOMMITTED: "writes to the {}",
}


def in_words(target: str, verb: str) -> str:
    return _SENTENCES[verb].format(target)
