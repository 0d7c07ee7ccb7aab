"""Fitted ladders: finding calls for one function, and replaying them."""
