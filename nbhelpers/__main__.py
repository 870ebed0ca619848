"""`python -m nbhelpers`, which is also how torchrun and accelerate start it."""

import sys

from nbhelpers.cli import main

sys.exit(main())
