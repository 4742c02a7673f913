"""Puts items into lists and tables, and takes them out, in the layout that they already have."""

from greylight.level.drafting.syntax import BREAK, Group, Item, Section, split_indent, split_own

INDENT = "  "


def put_in(group: Group, index: int, item: Item, newline: str) -> None:
    items = group.items
    is_table = group.brackets == "{}"
    if not items:
        if not is_table and str(item.value).startswith("{"):  # tables get a line each
            item.lead, item.comma, item.trail = newline + INDENT, ",", newline
            if BREAK.search(group.tail):
                lines, group.tail = split_indent(group.tail)
                item.lead = lines + INDENT
        elif is_table:
            item.lead = group.tail = " "
    elif index == 0:
        first, item.comma = items[0], ","
        if bracket_line := BREAK.search(first.lead):  # a comment above the first stays with it
            item.lead = first.lead[: bracket_line.end()] + split_indent(first.lead)[1]
            item.trail, first.lead = newline, first.lead[bracket_line.end() :]
        else:
            item.lead, first.lead = first.lead, " "
    else:
        before = items[index - 1]
        item.comma = "," if index < len(items) or before.comma else ""
        before.comma = before.comma or ","
        if before.trail and (_starts_line(group, index - 1) or "#" in before.trail):
            item.lead, item.trail = _indent(group, index - 1), newline
        else:
            item.lead, item.trail, before.trail = " ", before.trail, ""
    items.insert(index, item)


def take_out(group: Group, index: int) -> None:
    """A comment above it goes too, unless it heads a run of items or shares the bracket's line."""
    items, starts_line = group.items, _starts_line(group, index)
    item = items.pop(index)
    before = items[index - 1] if index else None
    after = items[index] if index < len(items) else None
    if before and not after and not item.comma and "#" not in before.comma:
        before.comma = ""
    if starts_line and item.trail:
        kept = split_indent(item.lead)[0]
        if after is None or BREAK.search(after.lead):
            first = None if before else BREAK.search(kept)
            start = first.end() if first else 0
            kept = kept[:start] + split_own(kept[start:])[0]
        _hand_on(group, after, kept)
    elif after and not item.trail:
        after.lead = item.lead
    elif before and not starts_line:
        before.trail = item.trail
    else:
        _hand_on(group, after, split_indent(item.lead)[0] + item.trail)
    if not items and not BREAK.search(group.tail):
        group.tail = ""


def add_line(section: Section, index: int, item: Item, newline: str) -> None:
    if section.items:
        item.lead = split_indent(section.items[max(index - 1, 0)].lead)[1]
    elif not section.header:  # the first key of a file goes under the file's comment
        item.lead, section.tail = section.tail, ""
    item.trail = newline
    section.items.insert(index, item)


def take_line(section: Section, index: int) -> None:
    """Comment lines above it stay: they are as likely to be about the whole table."""
    kept = split_indent(section.items.pop(index).lead)[0]
    if index < len(section.items):
        section.items[index].lead = kept + section.items[index].lead
    else:
        section.tail = kept + section.tail


def _hand_on(group: Group, after: Item | None, lines: str) -> None:
    """Leaves one blank line where two would meet, and none before the closing bracket."""
    following = after.lead if after else group.tail
    if not lines.strip() and (after is None or _starts_blank(following)):
        is_first = not group.items or after is group.items[0]
        lines = lines if is_first else ""
    if after:
        after.lead = lines + following
    else:
        group.tail = lines + following


def _starts_blank(text: str) -> bool:
    return text.lstrip(" \t")[:1] in ("\r", "\n")


def _starts_line(group: Group, index: int) -> bool:
    return bool(BREAK.search(group.items[index].lead) or (index and group.items[index - 1].trail))


def _indent(group: Group, index: int) -> str:
    while index >= 0 and not _starts_line(group, index):
        index -= 1
    return split_indent(group.items[index].lead)[1] if index >= 0 else INDENT
