"""Sees which code ran, and what it read of the machine."""
