"""Pure helpers over `ast`, for the engine and the agent alike."""
