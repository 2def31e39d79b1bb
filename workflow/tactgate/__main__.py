import sys

from tactgate.cli import main

sys.exit(main())
