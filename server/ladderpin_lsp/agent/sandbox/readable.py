"""Which real files probed code may read, and which of them an answer can depend on."""

from __future__ import annotations

import functools
import os
import re
import sys

from ...model.paths import (
    from_the_root,
    holds_packages,
    is_ignored,
    is_library_file,
    is_project_file,
)
from ...model.protocol.common import Tree

_IMPORTABLE = (".py", ".pyc", ".so", ".pyd")
_METADATA = re.compile(r"\.(egg|dist)-info([\\/]|$)")
_SYSTEM_DATA = (
    "/usr /lib /lib64 /nix/store /opt/homebrew /System /Library /var/db/timezone /sys/devices "
    "/sys/fs/cgroup /etc/localtime /etc/timezone /etc/mime.types /etc/apache2/mime.types "
    "/etc/httpd/mime.types /etc/httpd/conf/mime.types /etc/apache/mime.types /etc/os-release "
    "/etc/ssl/certs /etc/ssl/cert.pem /etc/pki/ca-trust /proc/cpuinfo /proc/meminfo /proc/stat "
    "/dev/urandom /dev/random /dev/zero"
)
_OURS = [
    os.path.dirname(os.path.realpath(sys.modules[name].__file__ or ""))
    for name in ("ladderpin_lsp", "assay", "nondet")
    if name in sys.modules
]


def is_below(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


@functools.cache
def _resolved(*paths: str) -> list[str]:
    return [os.path.realpath(each) for each in paths]


class Readable:
    """Its paths are absolute and without links."""

    def __init__(self, tree: Tree) -> None:
        self._root = root = tree.root
        self._has_a_world = tree.world is not None
        self._ignored = frozenset([*tree.ignored, *tree.committed])
        self._prefixes = _resolved(sys.prefix, sys.base_prefix)
        on_the_path = _resolved(*filter(os.path.isabs, sys.path))
        siblings = {os.path.join(root, each) for some in tree.siblings.values() for each in some}
        self._editable = [each for each in on_the_path if not is_library_file(each + os.sep)]
        self._editable += _resolved(*sorted(siblings))
        # The project may hold its own environment, or itself lie in one.
        environment = [*self._prefixes, *filter(holds_packages, on_the_path)]
        self._environment = [each for each in environment if not is_below(root, each)]
        self._folders = [*self._editable, *self._prefixes, *on_the_path]
        self.allows = functools.cache(self._allows)
        self.may_be_edited = functools.cache(self._may_be_edited)

    def leads_in(self, path: str) -> bool:
        """Whether it is a folder on the way to the project or to its libraries."""
        folders = (self._root, sys.prefix, sys.base_prefix, *self._folders)
        return any(is_below(each, path) for each in folders)

    def is_only_for_importing(self, path: str) -> bool:
        """An ignored module is, since its import replaces its values."""
        return (
            path.endswith(".py")
            and not self._is_in_the_environment(path)
            and self._is_ignored(path)
        )

    def _may_be_edited(self, path: str) -> bool:
        """Whether it is a file of the project's, or of a package that is developed beside it."""
        if path.endswith(".pyc"):
            return False
        if is_below(path, self._root):
            return is_project_file(path, self._root)
        if is_library_file(path) or any(is_below(path, each) for each in _OURS):
            return False
        return path.endswith(".py") or any(is_below(path, each) for each in self._editable)

    def may_hold_own_modules(self, folder: str) -> bool:
        return self.may_be_edited(os.path.join(folder, "module.py"))

    def _is_in_the_environment(self, path: str) -> bool:
        return any(is_below(path, each) for each in self._environment)

    def _is_ignored(self, path: str) -> bool:
        return bool(self._ignored) and is_ignored(from_the_root(path, self._root), self._ignored)

    def _allows(self, path: str) -> bool:
        if path.endswith(_IMPORTABLE) or (self._has_a_world and _METADATA.search(path)):
            return True
        if self._is_in_the_environment(path):
            return True
        if is_below(path, self._root):
            folders = [self._root]
        else:
            folders = [*self._folders, *_resolved(*_SYSTEM_DATA.split())]
        below = (path[len(each.rstrip(os.sep)) :] for each in folders if is_below(path, each))
        return any(os.sep + "." not in each for each in below) and not self._is_ignored(path)
