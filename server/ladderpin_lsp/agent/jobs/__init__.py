"""One file for each thing that the engine can ask of an agent."""
