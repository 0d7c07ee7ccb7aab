"""How code inside each framework or client library is set up and reached."""
