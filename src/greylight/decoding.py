"""Opening a picture that someone else made."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from PIL import Image

from greylight.errors import GreylightError

TEXTURE_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "DDS", "AVIF", "TGA")


@contextmanager
def decoding(
    data: bytes, formats: Iterable[str], too_large: Exception, damaged: Exception
) -> Iterator[Image.Image]:
    """Yields it undecoded. Pillow's failures, then or within, become one of the two errors."""
    Image.init()
    try:
        with warnings.catch_warnings(action="ignore"):
            yield Image.open(io.BytesIO(data), formats=[f for f in formats if f in Image.OPEN])
    except (GreylightError, type(damaged)):
        raise
    except Image.DecompressionBombError:
        raise too_large from None
    except Exception:  # Pillow's decoders raise many types for damaged data
        raise damaged from None
