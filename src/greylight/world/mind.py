"""What a bot remembers between ticks. It is saved and hashed with its player."""

from msgspec import Struct


class Mind(Struct, frozen=True, forbid_unknown_fields=True):
    """Every field has a default, which is a bot that has just joined."""
