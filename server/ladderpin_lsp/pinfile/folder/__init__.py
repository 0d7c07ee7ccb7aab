"""Format 3: a short JSON file, and beside it a folder with a text file for each source file."""
