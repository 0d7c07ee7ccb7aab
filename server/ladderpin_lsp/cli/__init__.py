"""The `ladderpin` command."""
