"""Compares answers, matches moves and decides what may be accepted. No I/O."""
