"""Collects calls and values that the project has written down."""
