"""Answers calls as an earlier release did. Only the upgrade may import it."""
