"""Reads a live value into the tree of an answer."""
