"""Reads, validates, locks and writes pins."""
