"""Every command, behind `session.Session`: plain data in, plain data out."""
