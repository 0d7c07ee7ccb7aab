"""What the editor shows: one file for each feature."""
