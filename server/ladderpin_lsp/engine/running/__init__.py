"""Gets facts and answers from the agents."""
