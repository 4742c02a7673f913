"""Reads and writes of memory, at an offset for each lane. The caller keeps those within bounds.

Lanes are read one by one, up to four words each, and then transposed. That costs less than a
gather instruction for each word, and textures can stay in the order that NumPy sees.
"""

from typing import Any

from greylight.lanes import WIDTH
from greylight.render.software.resources import SPARE_AT
from greylight.render.software.wgsl.code import Code, Number, Scalar, lanes_constant, vector_of

QUAD = 4  # words in 128 bits


def moved(code: Code, pointer: str, offset: Scalar) -> str:
    """So many bytes further on."""
    far = code.let(f"zext {offset} to i64") if isinstance(offset, Number) else offset
    return code.let(f"getelementptr i8, ptr {pointer}, i64 {far}")


def _shuffled(code: Code, count: int, first: str, second: str, picks: Any) -> str:
    type_, picked = vector_of("i32", count), lanes_constant(list(picks)).name
    return code.let(
        f"shufflevector {type_} {first}, {type_} {second}, {vector_of('i32', len(picks))} {picked}"
    )


def _joined(code: Code, parts: list[str], count: int) -> str:
    """Vectors of `count` words each, end to end."""
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=True)
        parts, count = [_shuffled(code, count, *p, range(2 * count)) for p in pairs], 2 * count
    return parts[0]


def _unzipped(code: Code, vectors: list[str], span: int) -> list[str]:
    """From vectors of whole elements to a vector of each word, taking `span` places at a time."""
    for _ in range(len(vectors).bit_length() - 1):
        pairs, vectors = list(zip(vectors[::2], vectors[1::2], strict=True)), []
        for odd in (0, 1):
            picks = [
                start + other + place
                for start in range(0, WIDTH, span)
                for other in (0, WIDTH)
                for place in range(odd, span, 2)
            ]
            vectors += [_shuffled(code, WIDTH, *pair, picks) for pair in pairs]
    return vectors


def _zipped(code: Code, vectors: list[str]) -> list[str]:
    """The reverse, over whole vectors."""
    picks, half = [lane + other for lane in range(WIDTH) for other in (0, WIDTH)], len(vectors) // 2
    for _ in range(len(vectors).bit_length() - 1):
        vectors = [
            _shuffled(code, WIDTH, *pair, part)
            for pair in zip(vectors[:half], vectors[half:], strict=True)
            for part in (picks[:WIDTH], picks[WIDTH:])
        ]
    return vectors


def read_runs(code: Code, pointers: list[str], words: int) -> list[Number]:
    """Each word of the lanes' elements, which lie in runs of one length from these pointers."""
    run, count = WIDTH * words // len(pointers), len(pointers) // words
    parts = [code.let(f"load {vector_of('i32', run)}, ptr {at}, align 4") for at in pointers]
    span = QUAD if run <= QUAD else WIDTH  # shuffles are cheapest within 128 bits
    quad = max(span // run, 1)
    groups = [
        [part for index, part in enumerate(parts) if index // quad % words == word]
        for word in range(words)
    ]
    assert all(len(group) == count for group in groups)
    vectors = _unzipped(code, [_joined(code, group, run) for group in groups], span)
    return [Number("u", True, vector) for vector in vectors]


def write_runs(code: Code, pointers: list[str], words: list[Number]) -> None:
    """The reverse of `read_runs`."""
    vectors = _zipped(code, [code.widened(word).name for word in words])
    run = WIDTH * len(words) // len(pointers)
    for index, pointer in enumerate(pointers):
        vector, first = divmod(index * run, WIDTH)
        part = _shuffled(code, WIDTH, vectors[vector], "poison", range(first, first + run))
        code.do(f"store {vector_of('i32', run)} {part}, ptr {pointer}, align 4")


def _lane_pointers(code: Code, pointer: str, offsets: Number) -> list[str]:
    pairs_type = vector_of("i64", WIDTH // 2)  # two offsets leave a vector register at once
    pairs, pointers = code.let(f"bitcast {offsets} to {pairs_type}"), []
    for index in range(WIDTH // 2):
        pair = code.let(f"extractelement {pairs_type} {pairs}, i32 {index}")
        for half in (code.let(f"and i64 {pair}, 4294967295"), code.let(f"lshr i64 {pair}, 32")):
            pointers.append(code.let(f"getelementptr i8, ptr {pointer}, i64 {half}"))
    return pointers


def read(code: Code, pointer: str, offset: Scalar, words: int) -> list[Number]:
    """One to four words from each lane's offset. For three, it touches a fourth."""
    if isinstance(offset, Number) and offset.wide:
        return read_runs(code, _lane_pointers(code, pointer, offset), words + (words == 3))[:words]
    start = moved(code, pointer, offset)
    return [
        Number("u", False, code.let(f"load i32, ptr {moved(code, start, 4 * word)}"))
        for word in range(words)
    ]


def write(code: Code, pointer: str, offset: Scalar, words: list[Number], active: Number) -> None:
    """One, two or four words to each active lane's offset. The others write to a spare."""
    with code.when(active):
        offsets = code.widened(code.select(SPARE_AT, offset, code.widened(active)))
        write_runs(code, _lane_pointers(code, pointer, offsets), words)
