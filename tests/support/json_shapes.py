"""The keys and types of the JSON that commands print, which later releases have to keep."""

import json


def shape(value):
    """The keys and types of a JSON value, by their paths."""
    if type(value) is dict:
        named = ((key, each) for key, each in value.items() if key.isidentifier() and key.islower())
        return {"dict", *(f"{key}.{path}" for key, each in named for path in shape(each))}
    if type(value) is list:
        return {"list", *(f"[].{path}" for each in value for path in shape(each))}
    return {type(value).__name__}


def assert_shapes_are_kept(project, folder):
    """Runs each command that the folder's json-shapes.json names, in its order."""
    for command, paths in json.loads((folder / "json-shapes.json").read_text()).items():
        assert set(paths) <= shape(project.json(*command.split(), expect=None)), command
