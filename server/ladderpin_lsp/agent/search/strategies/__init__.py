"""Ways to get a call to a branch that ordinary values miss."""
