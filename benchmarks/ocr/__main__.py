"""How well and how cheaply screenshots are read. docs/screen-text.md has the method.

python -m benchmarks.ocr scenes
python -m benchmarks.ocr recordings SAMPLE_DATA
"""

import argparse
from pathlib import Path

from benchmarks.ocr import recordings, scenes

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
commands = parser.add_subparsers(dest="command", required=True)
commands.add_parser("scenes")
on_recordings = commands.add_parser("recordings")
on_recordings.add_argument("data", type=Path)
on_recordings.add_argument("--sampled", type=int, default=2, help="frames of each run")
on_recordings.add_argument("--seed", type=int, default=0)
on_recordings.add_argument("--upright", action="store_true", help="RapidOCR turns no lines")
options = parser.parse_args()
if options.command == "scenes":
    scenes.report()
else:
    recordings.report(options.data, options.sampled, options.seed, options.upright)
