"""Make pictures/enhance.jpg: Cycles' direct light, `greylight enhance` of it, and Cycles in full.

python docs/scripts/enhance_picture.py PYTHON_WITH_BPY [WORK]
"""

import argparse
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

DOCS = Path(__file__).parents[1]
sys.path.append(str(DOCS.parent / "benchmarks"))

from cycles_clips import clip  # noqa: E402

CELL = (560, 315)
VIEWS = (("industrial", 2.0), ("dungeon", 2.0))  # a level, and seconds into its tour
COLUMNS = (("direct", 0), ("direct", 1), ("full", 0))  # a strength of 0 gives only the grade
EXPOSURE = "--exposure", "2.2"


def enhance_picture(blender, scratch):
    sheet, still = Image.new("RGB", (3 * CELL[0], len(VIEWS) * CELL[1])), scratch / "still.png"
    for row, (level, start_s) in enumerate(VIEWS):
        folder = clip(level, scratch, blender, CELL, 1, start_s)
        for column, (render, strength) in enumerate(COLUMNS):
            options = folder / render, "--out", still, "--strength", str(strength), *EXPOSURE
            subprocess.run([sys.executable, "-m", "greylight", "enhance", *options], check=True)
            with Image.open(still) as image:
                sheet.paste(image, (column * CELL[0], row * CELL[1]))
    return sheet


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python")
    parser.add_argument("work", nargs="?", help="keeps the clip")
    given = parser.parse_args()
    with TemporaryDirectory() as name:
        made = enhance_picture(given.python, Path(given.work or name))
    made.save(DOCS / "pictures" / "enhance.jpg", quality=88, subsampling=0)
