"""Picks and shortens the calls that are worth keeping."""
