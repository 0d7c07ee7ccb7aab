"""How a rung is laid out for the editor's diff view."""

import difflib

from ladderpin_lsp.lsp.features import rung_diff
from ladderpin_lsp.model.answers import judging
from ladderpin_lsp.model.answers.codes import Answer
from ladderpin_lsp.model.answers.judging import Terms
from ladderpin_lsp.model.outcomes import Rung


def test_the_request_comes_first_and_an_inserted_line_marks_one_line():
    page = "<h1>Notes</h1>\n{}<p>one</p>\n<p>two</p>\n<hr>"
    was, now = (f"F:200 {page.format(more)!r}" for more in ("", "<p>new</p>\n"))
    call = "world.row(Note, title='one'); GET /notes/"
    rung = Rung(0, call, was, Answer(now), judging.compared(was, Answer(now), Terms()))
    pinned, current = rung_diff._lines(rung, Terms())
    assert (pinned[0], pinned[-1]) == ("GET /notes/ ->", "    # given world.row(Note, title='one')")
    marked = [line for line in difflib.ndiff(pinned, current) if line[0] in "+-"]
    assert marked == ["+     body line = '<p>new</p>'"]
