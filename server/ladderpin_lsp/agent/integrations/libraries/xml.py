"""Elements and documents."""

from __future__ import annotations

from ...objects.adapter import Adapter

ADAPTERS = (
    Adapter("Element", "xml.etree", content=list, fields=("tag", "attrib", "text", "tail")),
    Adapter("ElementTree", "xml.etree", fields=("getroot()",)),
    Adapter("Node", "xml.dom", content=lambda it: it.toxml(), in_a_test="{}.toxml()"),
)
