import pytest
from modelfiles import write_obj
from real_levels import MESH_LEVELS

from greylight.level.load import load_level


@pytest.fixture
def built(tmp_path):
    """Loads a list of faces as a level with no spawn and no lights."""
    return lambda faces, **options: load_level(write_obj(tmp_path / "a.obj", faces), **options)


@pytest.fixture(scope="session", params=MESH_LEVELS)
def real_level(corpus, request):
    return load_level(corpus / "levels" / request.param)
