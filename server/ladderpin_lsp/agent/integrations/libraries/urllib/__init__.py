"""`urllib`: its requests and its client."""
