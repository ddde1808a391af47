import sys

from ._core import main

sys.exit(main())
