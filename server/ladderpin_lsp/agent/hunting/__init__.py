"""Searches at the moment of asking: for a call on which two versions differ, or for a crash."""
