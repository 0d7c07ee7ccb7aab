"""Decides what goes into a pin, and writes it."""
