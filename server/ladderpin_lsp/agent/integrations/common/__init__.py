"""What the integrations of several libraries have in common."""
