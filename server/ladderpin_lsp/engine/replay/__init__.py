"""Runs pinned calls and pinned tests, and judges what they answer."""
