"""Finds what was renamed or moved, and respells what a pin says of it."""
