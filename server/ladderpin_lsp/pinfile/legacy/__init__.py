"""Reads the pins of earlier releases. Only the upgrade may import it."""
