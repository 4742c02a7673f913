"""Random numbers that are the same on every machine: a hash of a seed and a count."""

_MASK = 2**64 - 1
_GOLDEN = 0x9E3779B97F4A7C15


def roll(seed: int, count: int) -> float:
    """The seed's number `count`, from 0 up to 1, by the SplitMix64 mixer."""
    return (_mixed(_mixed(seed + _GOLDEN) + (count + 1) * _GOLDEN) >> 11) / 2**53


def _mixed(bits: int) -> int:
    bits &= _MASK
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & _MASK
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & _MASK
    return bits ^ (bits >> 31)
