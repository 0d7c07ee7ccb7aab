"""Lists the project's functions, and pairs them with the entries of a pin."""
