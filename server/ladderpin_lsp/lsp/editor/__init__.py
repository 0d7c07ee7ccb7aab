"""The editor as the server sees it."""
