"""Make pictures/enhance.jpg: Cycles' direct light, `greylight enhance` of it, and Cycles in full.

python docs/enhance_picture.py PYTHON_WITH_BPY [WORK]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

DOCS = Path(__file__).parent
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
    with TemporaryDirectory() as name:
        made = enhance_picture(sys.argv[1], Path(sys.argv[2] if sys.argv[2:] else name))
    made.save(DOCS / "pictures" / "enhance.jpg", quality=88, subsampling=0)
