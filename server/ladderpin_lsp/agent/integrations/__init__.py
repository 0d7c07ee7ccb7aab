"""Teaches the agent the types, entry points and clients of libraries."""
