"""What the engine and an agent say to each other, and how it travels."""
