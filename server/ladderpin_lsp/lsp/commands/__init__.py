"""The commands that an editor can execute."""
