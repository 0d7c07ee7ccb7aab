"""Keeps each pin checked as files change."""
