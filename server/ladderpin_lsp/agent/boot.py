"""The script that starts an agent. It loads our packages by path, so none need be installed."""

import gc
import importlib.util
import json
import os
import sys


def load_packages(folders: "dict[str, str]") -> None:
    for name, folder in folders.items():
        spec = importlib.util.spec_from_file_location(name, os.path.join(folder, "__init__.py"))
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036 (this is the project's Python, of any age)
        sys.exit("it is Python " + sys.version.split()[0] + ", and 3.9 or later is needed")
    own_folder = os.path.dirname(os.path.realpath(__file__))
    sys.path[:] = [each for each in sys.path if os.path.realpath(each) != own_folder]
    role, options = sys.argv[1], json.loads(sys.argv[2])
    load_packages(options["packages"])
    # Our own modules may be cached like any library's. The project's never are.
    sys.dont_write_bytecode = False
    # Importing makes many objects and next to no garbage.
    gc.disable()
    entry = importlib.import_module("ladderpin_lsp.agent." + role)
    gc.freeze()
    gc.enable()
    sys.dont_write_bytecode = True
    entry.main(options)
