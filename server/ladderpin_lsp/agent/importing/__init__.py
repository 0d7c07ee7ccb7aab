"""Imports a module of the project, in a process that is already contained."""
