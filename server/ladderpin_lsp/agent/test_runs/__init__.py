"""Runs the project's own tests, and watches its functions under them."""
