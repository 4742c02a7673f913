import mapfiles
import pytest

from greylight.level.load import import_source


@pytest.fixture
def read(tmp_path):
    """A map's text or bytes as a level, with nothing guessed."""

    def read(source, name="test.map", **options):
        path = tmp_path / name
        path.write_bytes(source.encode() if isinstance(source, str) else source)
        return import_source(path, **options)

    return read


@pytest.fixture
def built(read):
    """A level of worldspawn's brushes and keys, and other entities."""
    return lambda brushes, *entities, **keys: read(mapfiles.text(brushes, *entities, **keys))
