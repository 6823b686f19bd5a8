"""Stands in for a reviewer: prints the recorded output that it is given."""

import sys

with open(sys.argv[1], "rb") as recording:  # noqa: PTH123 (importing pathlib would double the start-up time)
    sys.stdout.buffer.write(recording.read())
