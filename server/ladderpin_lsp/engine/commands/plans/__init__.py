"""What each command that writes a pin decides. Nothing here runs code or touches a file."""
