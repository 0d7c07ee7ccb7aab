"""The children that run user code, and their lifetimes."""
