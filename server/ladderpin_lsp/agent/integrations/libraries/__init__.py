"""One file or folder for each library."""
