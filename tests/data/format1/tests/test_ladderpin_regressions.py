"""Regression tests from ladderpin. ladderpin-regressions.json binds each by its syntax.

Reformat freely. After editing one on purpose, run `ladderpin verify --rebind ID`.
"""

import contextlib
import dis
import pathlib
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent


def import_from(folder):
    if str(ROOT / folder) not in sys.path:
        sys.path.insert(0, str(ROOT / folder))


@contextlib.contextmanager
def raises(name=None):
    try:
        yield
    except Exception as error:
        names = [kind.__name__ for kind in type(error).__mro__]
        assert name in (None, next(each for each in names if each[0] != "_"))
    else:
        raise AssertionError(f"it did not raise {name or 'anything'}")


@contextlib.contextmanager
def no_crash():
    """Only a `raise` or an `assert` in the project's own code may end the block."""
    try:
        yield
    except Exception as error:
        last = error.__traceback__
        while last.tb_next:
            last = last.tb_next
        code = last.tb_frame.f_code
        file = pathlib.Path(code.co_filename).resolve()
        own = ROOT in file.parents and "site-packages" not in file.parts
        if not own or dis.opname[code.co_code[last.tb_lasti]] != "RAISE_VARARGS":
            raise


def test_account_withdraw_cc3aa7c71e9a():
    """The call keeps the answer that it used to give."""
    import_from('src')
    from ledger import Account

    subject = Account('', 3)
    result = subject.withdraw(3)
    assert result is None
    assert type(subject).__name__ == 'Account'
    assert subject.balance == 0
    assert subject.owner == ''
    assert subject.status.name == 'CLOSED'


def test_slug_aaf11b56cc57():
    """The call keeps the answer that it used to give."""
    import_from('src')
    from ledger import slug

    result = slug(' abc ')
    assert result == '-abc-'
