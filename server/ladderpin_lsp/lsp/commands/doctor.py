"""The command that says how a folder's project is run, as a page of Markdown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from ...engine.project.locate import locate
from ...model import markdown
from ...model.diagnosis import Topic
from ...pinfile import store
from ..editor.scratch import Scratch
from ..workspace import Workspace
from .context import CommandContext, Json, get


async def doctor(
    context: CommandContext, workspace: Workspace, scratch: Scratch, argument: Json
) -> Json:
    folder, client = context.folder(argument), workspace.client
    await context.require_trust(folder)
    pins = [path for path, each in workspace.checkers.items() if each.folder is folder]
    work = context.work("examining", argument)

    def examine() -> list[Topic]:
        topics: list[Topic] = []
        for path in pins or [folder.main_pin]:
            pin = store.read_if_any(path)
            topics += folder.session(locate(path, pin, folder.path), pin, work).doctor()
        return topics

    topics = await work.run(examine)
    path = scratch.write("doctor", ".md", _as_markdown(topics))
    if get(argument, "open", bool) is not False:
        client.spawn(client.show_file(path, "the report is in"))
    return {"uri": path.as_uri(), "topics": [asdict(each) for each in topics]}


def _as_markdown(topics: Sequence[Topic]) -> Iterator[str]:
    yield "# ladderpin doctor"
    for topic in topics:
        yield from ("", f"## {topic.title}", "")
        yield from (f"- {markdown.detail(each)}" for each in topic.facts)
        for each in topic.problems:
            yield f"- **Problem:** {markdown.detail(each.text)}. {markdown.detail(each.advice)}"
