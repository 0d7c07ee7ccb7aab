"""`python -m ladderpin_lsp` is the `ladderpin` command."""

import sys

from .cli.main import main

sys.exit(main())
