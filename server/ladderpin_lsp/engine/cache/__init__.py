"""Keeps results for as long as they must still be true."""
