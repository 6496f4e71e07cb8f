"""Runs the part that is named, or lists them all."""

import sys
import warnings

from sanitizer import PARTS

if len(sys.argv) == 1:
    print(*PARTS, sep="\n")
else:
    warnings.simplefilter("ignore")
    PARTS[sys.argv[1]]()
    print(f"{sys.argv[1]}: every answer matched the CPU's")
