"""`python -m ladderpin_lsp.lsp` is the `ladderpin-lsp` command."""

from .main import main

main()
