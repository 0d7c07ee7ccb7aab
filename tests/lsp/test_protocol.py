"""What the protocol asks for, beyond what the usual editors need."""

import asyncio

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest

from support.project import SLUG, SLUG_EDITED


async def test_a_client_without_markdown_gets_plain_text(project, start_editor):
    editor = await start_editor(project.pin(SLUG), hover_formats=[types.MarkupKind.PlainText])
    await editor.open()
    editor.save(SLUG_EDITED)
    (warning,) = await editor.shows("changed")
    text = await editor.hover(warning.range.start)
    assert text.startswith("ladderpin: changed") and "5 of 38 rungs differ." in text
    assert "slug('Hello, World!')" in text and not {*"`*"} & {*text} and ":--" not in text


async def test_a_request_after_shutdown_gets_an_error(project, start_editor):
    editor = await start_editor(project.pin(SLUG))
    await editor.client.shutdown_async(None)
    with pytest.raises(JsonRpcInvalidRequest):
        await asyncio.wait_for(editor.lenses(), 30)
    editor.client.exit(None)
    assert await editor.process.wait() == 0
