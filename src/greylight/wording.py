"""Text made fit for a message, a terminal or a file."""

_MOST_QUOTED = 120  # characters; longer names come from damaged files, and would flood a message


def counted(count: int, noun: str) -> str:
    """As in "1 room", "1,200 rooms", "2 libraries" and "2 porches"."""
    if count == 1 or (noun.endswith("s") and not noun.endswith("ss")):
        return f"{count:,} {noun}"
    if noun.endswith("y") and noun[-2] not in "aeiou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith(('ss', 'ch', 'sh', 'x')) else 's'}"


def printable(text: str, instead: str = "\ufffd") -> str:
    """One line, with nothing in it that a terminal would act on."""
    return text if text.isprintable() else "".join(c if c.isprintable() else instead for c in text)


def excerpt(text: str) -> str:
    """A file's words, printable and not too long."""
    return printable(text if len(text) <= _MOST_QUOTED else text[:_MOST_QUOTED] + "...")


def encodable(text: str) -> str:
    """A file's name need not be valid UTF-8, but JSON and MessagePack must be."""
    return text.encode(errors="replace").decode()
