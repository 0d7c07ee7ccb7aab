"""The requests and command lines that tests send: read, masked, and sent again with changes."""
