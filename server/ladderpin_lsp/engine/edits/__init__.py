"""Searches an edit for an input on which the code answers otherwise than it did before."""
