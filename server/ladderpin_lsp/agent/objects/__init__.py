"""Looks at the project's live objects: their names, their hints and their types."""
