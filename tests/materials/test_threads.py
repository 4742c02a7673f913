import os
import subprocess
import sys

SCRIPT = """
from hashlib import sha256
from greylight.materials.make import make_material
maps = make_material("worn red brick, mossy", 1, 512).maps
print(sha256(maps.albedo.tobytes() + maps.height.tobytes()).hexdigest())
"""


def test_a_material_is_the_same_with_any_number_of_blas_threads():
    """Ray gives its workers one, and a player's machine has its own number of cores."""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT], env=os.environ | {"OPENBLAS_NUM_THREADS": threads}
        )
        for threads in "12"
    )
    assert len(first) > 60 and first == second
