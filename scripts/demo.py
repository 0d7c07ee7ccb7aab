"""Plays an editor against a real server, on a copy of the example: edit, save, warning, accept."""

from __future__ import annotations

import asyncio
import difflib
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any, Union

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from pygls.protocol import default_converter

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "shop"
REASON = "the new storefront uses underscores"


def step(title: str, *lines: str) -> None:
    print(f"\n{title}", *(f"    {line}" for line in lines), sep="\n")


def changed_lines(before: str, after: str) -> list[str]:
    lines = difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm="", n=0)
    return [line for line in list(lines)[2:] if not line.startswith("@@")]


async def play(client: LanguageClient, project: Path) -> None:
    source, pin = project / "src/shop/text.py", project / "behaviour.pin/src/shop/text.py.pin"
    document = types.TextDocumentIdentifier(uri=source.as_uri())
    published: asyncio.Queue[list[types.Diagnostic]] = asyncio.Queue()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def collect(params: types.PublishDiagnosticsParams) -> None:
        if params.uri == document.uri:
            published.put_nowait(list(params.diagnostics))

    @client.feature(types.WINDOW_SHOW_MESSAGE)
    def show(params: types.ShowMessageParams) -> None:
        print(f"    {params.message}")

    async def diagnostics(expected: int) -> list[types.Diagnostic]:
        while len(found := await asyncio.wait_for(published.get(), 60)) != expected:
            pass
        return found

    await client.initialize_async(
        types.InitializeParams(
            capabilities=types.ClientCapabilities(),
            root_uri=project.as_uri(),
            initialization_options={"trusted": True},
        )
    )
    client.initialized(types.InitializedParams())
    original, old_pin = source.read_text("utf-8"), pin.read_text("utf-8")
    item = types.TextDocumentItem(uri=document.uri, language_id="python", version=1, text=original)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await diagnostics(0)
    step("1. Open src/shop/text.py", "No warnings.")

    edited = original.replace('"-"', '"_"')
    change = types.TextDocumentContentChangeWholeDocument(text=edited)
    version = types.VersionedTextDocumentIdentifier(uri=document.uri, version=2)
    client.text_document_did_change(types.DidChangeTextDocumentParams(version, [change]))
    source.write_text(edited, "utf-8")
    client.text_document_did_save(types.DidSaveTextDocumentParams(document))
    step("2. Edit and save", *changed_lines(original, edited))

    (warning,) = await diagnostics(1)
    step(f"3. The server warns on line {warning.range.start.line + 1}", warning.message)

    context = types.CodeActionContext(diagnostics=[warning])
    offered: Any = await client.text_document_code_action_async(
        types.CodeActionParams(text_document=document, range=warning.range, context=context)
    )
    fix = offered[0]
    step(f"4. Choose the quick fix {fix.title.rstrip('…')!r}, and type {REASON!r}")
    argument = {**fix.command.arguments[0], "reason": REASON}
    await client.workspace_execute_command_async(
        types.ExecuteCommandParams(command=fix.command.command, arguments=[argument])
    )
    await diagnostics(0)
    step(
        "5. The warning is gone, and the pin has the reason and the new answers",
        *changed_lines(old_pin, pin.read_text("utf-8")),
    )


async def main() -> None:
    # lsprotocol would take a code action that has a command for a bare command.
    converter = default_converter()
    converter.register_structure_hook(
        Union[types.Command, types.CodeAction],
        lambda data, _: converter.structure(data, types.CodeAction),
    )
    client = LanguageClient("ladderpin-demo", "1", converter_factory=lambda: converter)
    await client.start_io(sys.executable, "-m", "ladderpin_lsp.lsp")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            await play(client, Path(shutil.copytree(EXAMPLE, Path(scratch, "shop"))))
        finally:
            await client.shutdown_async(None)
            client.exit(None)
            await client.stop()


if __name__ == "__main__":
    asyncio.run(main())
