"""Pins what functions answer, and reports when an answer moves."""

__version__ = "0.1.0"
