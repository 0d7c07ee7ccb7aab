"""The estimate of the time that a pin has left."""

from ladderpin_lsp.pool.forecast import Forecast


def forecast():
    found = Forecast()
    found.expect("tests", 100, 0.1)
    found.expect("functions", 200, 1)
    return found


def test_there_is_none_before_the_first_part_has_begun():
    assert forecast().estimate(1) is None


def test_it_covers_the_parts_that_are_still_to_come():
    (job := forecast()).advance("tests", 0, now=0)
    job.advance("tests", 50, now=5)
    share, words = job.estimate(5)
    assert round(share, 3) == round(5 / 210, 3) and words == "50 of 100 tests, about 3 minutes left"


def test_the_pace_so_far_outweighs_the_guess():
    (job := forecast()).advance("tests", 100, now=10)
    job.advance("functions", 0, now=10)
    job.advance("functions", 180, now=28)
    assert job.estimate(28).words == "180 of 200 functions, about 5 s left"


def test_the_bar_never_goes_back():
    (job := forecast()).advance("tests", 100, now=10)
    before = job.estimate(10).share
    job.expect("functions", 2000, 1)
    assert job.estimate(11).share == before
