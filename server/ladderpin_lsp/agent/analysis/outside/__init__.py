"""Finds the edits that move a function which never names them, such as that of a URL table."""
