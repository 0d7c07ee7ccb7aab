"""The digests of what code has read must describe the text that it really got."""

import os

import pytest

from ladderpin_lsp.agent.sandbox.read_log import ReadLog
from ladderpin_lsp.model.protocol.common import Tree
from ladderpin_lsp.model.source import ABSENT, digest_of_text


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "rate.txt"
    path.write_text("7")
    os.utime(path, (0, 0))
    return path


def test_a_file_that_is_left_alone_has_its_digest(file):
    log = ReadLog(Tree(str(file.parent)))
    log.note(file.name)
    log.note("absent")
    assert log.take() == {"rate.txt": digest_of_text("7"), "absent": ABSENT}


def test_a_file_that_is_saved_with_the_same_text_while_it_is_read_has_none(file):
    log = ReadLog(Tree(str(file.parent)))
    log.note(file.name)
    file.write_text("7")
    assert log.take()["rate.txt"] not in (digest_of_text("7"), ABSENT)


def test_a_save_after_the_reading_takes_nothing_away(file):
    log = ReadLog(Tree(str(file.parent)))
    log.note(file.name)
    log.so_far()
    file.write_text("7")
    assert log.take() == {"rate.txt": digest_of_text("7")}
