"""`python -m nnpool MODEL`: a report on the pooling layers of a model file."""

import sys

from nnpool.report.command import main

if __name__ == "__main__":
    sys.exit(main())
