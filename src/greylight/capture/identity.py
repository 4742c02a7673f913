"""What a capture's manifest and a shard's header begin with, in every version."""

import msgspec

from greylight.errors import GreylightError


class _Identity(msgspec.Struct):
    format: str = ""
    version: int = 0


def check_identity(text: bytes, format: str, version: int) -> None:
    """Refuse JSON of another format or version. What is not JSON raises msgspec's error."""
    identity = msgspec.json.decode(text, type=_Identity)
    if identity.format != format:
        raise GreylightError(f'its format is not "{format}". Check the path.')
    if identity.version != version:
        raise GreylightError(
            f"this is version {identity.version}, and this Greylight reads version {version}. "
            "Upgrade Greylight."
        )
