"""Reads the project's code, and never runs it."""
