"""Searches one version of an edited function, on behalf of a comparison of two."""
