"""Decoding that gives the same bits on every machine, since collision is built from it."""

import numpy as np

from greylight.arrays import Array

_LOG_2 = 0.6931471805599453
ROOT_HALF = 0.7071067811865476


def exp(powers: Array) -> Array:
    """To ten digits, from operations that IEEE 754 rounds exactly. It saturates at ±80."""
    with np.errstate(invalid="ignore"):
        powers = np.clip(np.asarray(powers, np.float64), -80, 80)
    twos = np.floor(np.nan_to_num(powers) / _LOG_2 + 0.5)
    rest, series = powers - twos * _LOG_2, np.ones_like(powers)
    for term in range(9, 0, -1):
        series *= rest
        series /= term
        series += 1
    return np.ldexp(series, twos.astype(np.int32))


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + exp(-np.asarray(logits, np.float64)))


def squared_lengths(rows: Array) -> Array:
    """(N,), added in one fixed order."""
    total = np.zeros(len(rows))
    for column in rows.T:
        total += np.square(column, dtype=np.float64)
    return total


def with_largest(three: Array, largest: Array) -> Array:
    """(N, 4) unit quaternions, from their (N, 3) smallest parts and the (N,) place of the other."""
    parts = np.empty((len(three), 4), np.float32)
    missing = np.arange(4) == largest[:, None]
    parts[~missing] = three.ravel()
    parts[missing] = np.sqrt(np.maximum(1 - squared_lengths(three), 0))
    return parts


def bit_fields(words: Array, *widths: int) -> Array:
    """(N, len(widths)): the lowest bits of (N,) integers, cut up with the highest field first."""
    shifts = [sum(widths[at + 1 :]) for at in range(len(widths))]
    fields = [
        (words >> shift) & (2**width - 1) for shift, width in zip(shifts, widths, strict=True)
    ]
    return np.stack(fields, axis=1)
