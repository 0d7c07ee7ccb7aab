"""Finds calls. A check never imports this."""
