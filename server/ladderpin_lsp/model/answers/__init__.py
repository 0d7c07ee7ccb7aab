"""An answer: its tree, its text, and how two are compared. No other code reads that text."""
