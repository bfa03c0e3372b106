"""``python -m cutplane``."""

import sys

from cutplane.cli import main

sys.exit(main())
