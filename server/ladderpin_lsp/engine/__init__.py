"""pin, check, accept and update: plain data in, plain data out."""
