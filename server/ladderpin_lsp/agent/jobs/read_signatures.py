"""Reads signatures, and suggests values for their parameters."""

from __future__ import annotations

from ...model.protocol.analysis import Signatures, SignaturesRequest, Suggested, SuggestionsRequest
from ..analysis.signatures import find, signature_of
from ..analysis.sources import Sources


def read_signatures(request: SignaturesRequest, _: object) -> Signatures:
    sources = Sources(request.tree)
    found = ((ref, find(sources, ref)) for ref in request.refs)
    return Signatures({ref: signature_of(sources, each) for ref, each in found if each})


def suggest_values(request: SuggestionsRequest, _: object) -> Suggested:
    from ..analysis.suggestions import suggestions

    return Suggested(suggestions(request))
