"""Long lists of data files, which a pin holds once."""

import json
from pathlib import Path

import pytest

from ladderpin_lsp.model.errors import PinError
from ladderpin_lsp.pinfile import merging, store

PATH = Path("behaviour.pin.json")
FILES = [f"tests/data/{number}.txt" for number in range(5)]


def pin_of(data_by_name, lists):
    tested = {
        f"app.py::{name}": {"tests": {"tests/test_app.py::test_it": {"code": "1", "data": data}}}
        for name, data in data_by_name.items()
    }
    ours = {"format": 2, "tested": tested, **({"data_lists": lists} if lists else {})}
    return json.dumps({"ladderpin": 1, "entries": [], "ladderpin_lsp": ours}).encode()


def files_of(name, pin):
    (test,) = store.parse(PATH, pin).entries[f"app.py::{name}"].tested.tests.values()
    return list(test.data_files.own)


def test_a_merge_keeps_a_list_that_one_side_dropped_and_the_other_uses():
    base = pin_of({"f": "key"}, {"key": FILES})
    ours = pin_of({"f": []}, {})
    theirs = pin_of({"f": "key", "g": "key"}, {"key": FILES})
    merged, _ = merging.merged_with_ours_ahead(PATH, base, ours, theirs)
    assert (files_of("f", merged), files_of("g", merged)) == ([], FILES)


def test_a_merge_drops_a_list_that_neither_side_still_uses():
    base = pin_of({"f": "key", "g": "key"}, {"key": FILES})
    ours = pin_of({"f": [], "g": "key"}, {"key": FILES})
    theirs = pin_of({"f": "key", "g": []}, {"key": FILES})
    assert b"data_lists" not in merging.merged_with_ours_ahead(PATH, base, ours, theirs)[0]


def test_a_pin_that_has_lost_a_list_still_opens():
    assert files_of("f", pin_of({"f": "key"}, {})) == []


def test_a_list_cannot_name_a_file_outside_the_project():
    with pytest.raises(PinError, match="outside the project"):
        store.parse(PATH, pin_of({"f": "key"}, {"key": ["../secret"]}))
