"""A small shop to try ladderpin on."""
