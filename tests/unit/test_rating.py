"""What a ladder is rated on, and how its statements are numbered."""

import ast
import textwrap

from ladderpin_lsp.agent.search.mutation import operators
from ladderpin_lsp.model.strength import Rating, Strength, by_none, not_in_runs, not_on_lines
from ladderpin_lsp.syntax import bodies, statements
from support.live import Live
from support.project import REPOSITORY

SOURCE = """
def f(n):
    "A docstring."
    if n < 0:
        return -1
    try:
        total = (n +
                 1)
    except ValueError:
        total = 0
    return total
"""


def statements_of(source):
    return statements.parsed(statements.spelled(ast.parse(source).body))


def test_no_edit_both_chooses_rungs_and_rates_them():
    tree = ast.parse(
        (REPOSITORY / "server/ladderpin_lsp/agent/search/generate/values.py").read_bytes()
    )
    both = [
        [{*map(ast.dump, e(node))} for e in (operators.for_choosing, operators.for_rating)]
        for node in ast.walk(tree)
    ]
    assert sum(bool(choosing and rating) for choosing, rating in both) > 100
    assert [choosing & rating for choosing, rating in both if choosing & rating] == []


def test_a_rating_tells_thorough_rungs_from_hollow_ones():
    thorough = Live("def f(n: int): return n * 3 + 7 if n > 10 else n - 2").search().caught
    hollow = (
        Live("""
        import hashlib
        def f(word: str):
            if hashlib.md5(word.encode()).hexdigest()[:12] != "0123456789ab":
                return None
            return len(word) * 3 + 7 if len(word) > 10 else len(word) - 2
        """)
        .search()
        .caught
    )
    assert len(thorough) > 5 and all(thorough)
    assert len(hollow) > 5 and sum(hollow) < len(hollow) / 2


def test_layout_moves_the_lines_of_statements_and_nothing_else():
    before, after = statements_of(SOURCE), statements_of(ast.unparse(ast.parse(SOURCE)))
    assert [(each.first, each.last) for each in before] == [
        (4, 4),
        (5, 5),
        (7, 8),
        (10, 10),
        (11, 11),
    ]
    assert [each[2:] for each in before] == [each[2:] for each in after]


def test_a_statement_is_unreached_only_if_no_ladder_reaches_it():
    found = statements_of(SOURCE)
    fitted, tested = not_on_lines(found, {4, 8, 11}), not_in_runs(found, {0, 1})
    assert (list(fitted), list(tested)) == ([1, 3], [2, 3, 4])
    assert list(by_none([fitted, tested])) == [3]
    assert by_none([fitted, None]) is None and not_on_lines(found, {99}) is None


def test_only_an_edit_inside_a_body_leaves_the_skeleton_as_it_is():
    def skeleton(source):
        return bodies.split(ast.parse(source), source.split("\n"))[0]

    source = textwrap.dedent(SOURCE)
    assert skeleton(source) == skeleton(source.replace("return -1", "n = 2\n        return -n"))
    for old, new in (
        ("f(n)", "f(n=1)"),
        ("A docstring", "Another"),
        ("return total", "yield total"),
    ):
        assert skeleton(source) != skeleton(source.replace(old, new))


def test_a_cache_in_front_of_a_function_hides_no_edit():
    caught = (
        Live("import functools\n@functools.cache\ndef f(n: int): return n * 3 + 7").search().caught
    )
    assert caught and all(caught)


def test_the_class_that_an_except_names_is_part_of_its_first_statement():
    before, after = statements_of(SOURCE), statements_of(SOURCE.replace("ValueError", "OSError"))
    assert [n for n, pair in enumerate(zip(before, after)) if pair[0] != pair[1]] == [3]


def test_comments_and_empty_lines_between_statements_are_no_part_of_the_skeleton():
    def skeleton(source):
        return bodies.split(ast.parse(source), source.split("\n"))[0]

    source = (
        'TEXT = """a\n@"""\n{0}class A:\n    x = 1\n{0}    def f(self):\n{0}        return 1\n'
        '{0}    def g(self):\n        """b\n@"""\n{0}        return 2\n'
    )
    plain = source.format("")
    assert skeleton(source.format("# A remark.\n\n")) == skeleton(plain)
    for text in ("a", "b"):
        assert skeleton(plain.replace(f"{text}\n@", f"{text}\n# c\n@")) != skeleton(plain)


def test_every_weak_function_is_listed_before_any_other():
    weak, fair = Strength(Rating(5, 5), unreached=1), Strength(Rating(17, 20))
    assert weak.is_weak and not fair.is_weak and weak.rank < fair.rank
