"""Each row of the agent's two tables leads to a function, for a message that can travel."""

import pytest

from ladderpin_lsp.agent import main, worker
from ladderpin_lsp.model.protocol import wire


@pytest.mark.parametrize(("message", "name"), [*main.HANDLERS.items(), *worker.JOBS.items()])
def test_a_row(message, name):
    assert message in wire.MESSAGES
    first_parameter = next(iter(worker.load_handler(name).__annotations__.values()))
    assert first_parameter == message.__name__
