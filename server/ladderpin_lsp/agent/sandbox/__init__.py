"""What a call may touch, and what it did touch."""
