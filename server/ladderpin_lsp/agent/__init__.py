"""Runs under the project's interpreter, and is the only code that parses or runs the project's.

It may import the standard library, `model`, assay and nondet, and nothing else.
"""
