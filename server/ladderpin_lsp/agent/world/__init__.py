"""The small, fixed world that a call runs in. Nothing in it is real."""
