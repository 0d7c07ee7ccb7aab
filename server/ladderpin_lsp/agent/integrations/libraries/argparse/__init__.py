"""`argparse`: its values, and the functions that parse a command line with it."""
