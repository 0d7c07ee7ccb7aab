"""Frozen data and the messages of the agent. Standard library only."""
