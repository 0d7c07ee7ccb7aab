"""Where a project is, its files, its settings and its repository."""
