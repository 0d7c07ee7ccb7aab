"""Which files hold tests, by their names."""

from ladderpin_lsp.model.paths import is_support_file


def test_a_name_that_only_starts_with_test_is_application_code():
    tests = ["tests", "test_a", "a_test", "tests_views", "testViews", "testmodels", "tests2"]
    application = ["testimonials", "testing", "test", "testament", "contests", "ab_tests"]
    names = [name for name in [*tests, *application] if is_support_file(f"shop/{name}.py")]
    assert names == tests
