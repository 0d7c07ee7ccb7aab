"""The content of an archive, for a file or a reply: `world.zip({'a/b.txt': 'one'})`."""

from __future__ import annotations

import io
from collections.abc import Mapping

from ..world.network import encoded

_MOMENT = (2024, 1, 1, 0, 0, 0)


def as_zip(files: Mapping[str, object]) -> bytes:
    """A name that ends in a slash is a folder."""
    import zipfile

    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, each in files.items():
            archive.writestr(zipfile.ZipInfo(name, _MOMENT), encoded(each))
    return content.getvalue()


def as_tar_gz(files: Mapping[str, object]) -> bytes:
    import gzip
    import tarfile

    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w") as archive:
        for name, each in files.items():
            member = tarfile.TarInfo(name.rstrip("/"))
            member.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            member.size = len(encoded(each))
            archive.addfile(member, io.BytesIO(encoded(each)))
    return gzip.compress(content.getvalue(), mtime=0)
