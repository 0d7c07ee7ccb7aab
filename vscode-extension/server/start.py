"""Starts the bundled server. Run it with `python -I -S`, so that it sees no installed package."""

import os
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "libs"))

from ladderpin_lsp.lsp.main import main

main()
