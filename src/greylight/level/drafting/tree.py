"""Finds a path in a file's syntax, however its tables are written, and adds or drops it there."""

from collections.abc import Iterator
from typing import Any

from greylight.errors import GreylightError
from greylight.level.drafting import splicing
from greylight.level.drafting.spelling import spelt, spelt_key
from greylight.level.drafting.syntax import BREAK, Group, Item, Section, parse, split_own
from greylight.tomlcheck import Keys

Holder = tuple[Section | Group, Keys]  # with the rest of a path, from there on


class Tree:
    """The caller knows the data, and asks only for what makes sense in it."""

    def __init__(self, text: str) -> None:
        self._newline = found[0] if (found := BREAK.search(text)) else "\n"
        self._is_unended = text[-1:] not in ("", "\r", "\n")
        self._sections, self._end = parse(text + self._newline * self._is_unended)
        self._lists: dict[str, list[Section]] = {}
        self._plain: list[Section] = []
        self._inner: dict[Keys, list[Section]] = {}  # such as each cloud's [[splats.effect]]
        for section in self._sections:
            if section.is_listed and len(section.key) == 2 and section.key[0] in self._lists:
                outer, name = section.key
                place = outer, len(self._lists[outer]) - 1, name
                self._inner.setdefault(place, []).append(section)
            if section.is_listed and len(section.key) == 1:
                self._lists.setdefault(section.key[0], []).append(section)
            else:
                self._plain.append(section)
        self._tangled = {
            s.key[0] for s in self._plain[1:] if s.is_listed or s.key[0] in self._lists
        }

    def __str__(self) -> str:
        text = "".join(map(str, self._sections)) + self._end
        return text.removesuffix(self._newline) if self._is_unended else text

    def has(self, path: Keys) -> bool:
        """A table that only its members' keys imply is gone with the last of them."""
        if path in self._inner:
            return bool(self._inner[path])
        if path[0] in self._lists and len(path) <= 2:
            return True
        return bool(self._item(path) or self._under(path) or any(self._members(path)))

    def replace(self, path: Keys, value: Any) -> None:
        if found := self._item(path):
            found[0].items[found[1]].value = spelt(value)
        elif isinstance(path[-1], int):
            raise GreylightError(f"Each {path[0]} is a table.")
        else:
            self.drop(path)
            self.add(path, value)

    def add(self, path: Keys, value: Any) -> None:
        """A new key. Tables on the way to it need not exist."""
        holder, rest = max(self._holders(path), key=lambda found: -len(found[1]))
        key = tuple(map(str, rest))
        kin = [at for at, item in enumerate(holder.items) if item.key[:1] == key[:1]]
        if isinstance(holder, Section) and not kin and not holder.is_listed:
            whole = (*holder.key, *key)
            relatives = self._under((*holder.key, key[0]))
            is_table = isinstance(value, dict) and not (holder.key and holder.items)
            if is_table or (len(key) > 1 and (relatives or not holder.key)):
                table = value if is_table else {key[-1]: value}
                return self._add_table(whole if is_table else whole[:-1], table)
            if len(whole) == 1 and value and _are_tables(value):
                for index, table in enumerate(value):
                    self._insert_table(whole[0], index, table)
                return None
        item = Item("", key, f"{spelt_key(key)} = ", spelt(value))
        index = kin[-1] + 1 if kin else self._end_of_keys(holder)
        if isinstance(holder, Group):
            return splicing.put_in(holder, index, item, self._newline)
        if holder is self._sections[0] and not holder.items and self._sections[1:]:
            self._sections[1].gap = self._sections[1].gap or self._newline
        return splicing.add_line(holder, index, item, self._newline)

    def drop(self, path: Keys) -> None:
        """A key with all that is under it, or one value of a list."""
        if tables := self._inner.get(path[:-1]):
            self._remove(tables[int(path[-1])], tables)
            return
        if path[0] in self._lists and len(path) <= 2:
            self._check(path)
            tables = self._lists[str(path[0])]
            for section in [tables[int(path[1])]] if path[1:] else tables[::-1]:
                self._remove(section, tables)
            if not tables:
                del self._lists[str(path[0])]
            return
        for section in self._under(path):
            self._remove(section, self._plain)
        while found := self._item(path) or next(self._members(path), None):
            holder, index = found
            if isinstance(holder, Group):
                splicing.take_out(holder, index)
            else:
                splicing.take_line(holder, index)
            if isinstance(path[-1], int):
                break

    def insert(self, path: Keys, value: Any) -> None:
        """Into a list that exists."""
        index = int(path[-1])
        if found := self._item(path[:-1]):
            group = found[0].items[found[1]].opened()
            splicing.put_in(group, index, Item("", (), "", spelt(value)), self._newline)
        elif isinstance(value, dict):
            self._insert_table(str(path[0]), index, value)
        else:
            raise GreylightError(f"Each {path[0]} is a table.")

    def _check(self, path: Keys) -> None:
        if path[0] in self._tangled:
            raise GreylightError(
                f"The file has a table such as [[{path[0]}.NAME]], which a level cannot hold. "
                "Mend that in a text editor."
            )

    def _is_beside_inner(self, path: Keys) -> bool:
        """Whether it leads into a listed table, to a key that no header of its own can hold."""
        headers = {s.key[1] for s in self._plain if s.key[:1] == path[:1] and s.key[1:]}
        lists = {place[2] for place in self._inner if place[0] == path[0]}
        return bool(lists and path[2:]) and headers == lists and path[:3] not in self._inner

    def _holders(self, path: Keys) -> Iterator[Holder]:
        """Each section, inline table and list that the path leads into."""
        holders: list[Holder]
        inner = self._inner.get(path[:3]) if path[4:] else None
        if inner is None and not self._is_beside_inner(path):
            self._check(path)
        if inner:
            holders = [(inner[int(path[3])], path[4:])]
        elif path[0] in self._lists:
            holders = [(self._lists[str(path[0])][int(path[1])], path[2:])] if path[2:] else []
        else:
            around = (s for s in self._plain if path[: len(s.key)] == s.key != path)
            holders = [(section, path[len(section.key) :]) for section in around]
        while holders:
            holder, rest = holders.pop()
            yield holder, rest
            if isinstance(rest[0], int):
                if rest[1:]:
                    holders.append((holder.items[rest[0]].opened(), rest[1:]))
                continue
            for item in holder.items:
                if rest[: len(item.key)] == item.key != rest:
                    holders.append((item.opened(), rest[len(item.key) :]))

    def _item(self, path: Keys) -> tuple[Section | Group, int] | None:
        for holder, rest in self._holders(path):
            if len(rest) == 1 and isinstance(rest[0], int):
                return holder, rest[0]
            if isinstance(rest[0], str):
                for index, item in enumerate(holder.items):
                    if item.key == rest:
                        return holder, index
        return None

    def _members(self, path: Keys) -> Iterator[tuple[Section | Group, int]]:
        """The dotted keys that begin with the path."""
        for holder, rest in self._holders(path):
            for index, item in enumerate(holder.items if isinstance(rest[0], str) else ()):
                if item.key[: len(rest)] == rest:
                    yield holder, index

    def _under(self, path: Keys) -> list[Section]:
        return [section for section in self._plain if section.key[: len(path)] == path]

    def _end_of_keys(self, holder: Section | Group) -> int:
        """At the top level, that is before any long list."""
        if holder is self._sections[0]:
            for index, item in enumerate(holder.items[1:], 1):
                if BREAK.search(split_own(item.lead)[0]) or BREAK.search(str(item.value)):
                    return index
        return len(holder.items)

    def _add_table(self, key: tuple[str, ...], table: dict[str, Any]) -> None:
        if table and _are_tables(list(table.values())):
            for name, inner in table.items():
                self._add_table((*key, name), inner)
            return
        relatives = self._under(key[:1])
        last = max(map(self._sections.index, relatives), default=len(self._sections) - 1)
        self._plain.append(self._new_section(last + 1, key, table, False))

    def _insert_table(self, name: str, index: int, table: dict[str, Any]) -> None:
        self._check((name,))
        tables = self._lists.setdefault(name, [])
        if not tables or tables[index - 1 : index] == self._sections[-1:]:
            place = len(self._sections)
        else:
            place = self._sections.index(tables[max(index - 1, 0)]) + (index > 0)
        tables.insert(index, self._new_section(place, (name,), table, True))
        if index == 0 and tables[1:]:  # what stood above the first stays above them all
            tables[0].gap, tables[1].gap = tables[1].gap, tables[0].gap or self._newline

    def _new_section(
        self, place: int, key: tuple[str, ...], table: dict[str, Any], is_listed: bool
    ) -> Section:
        newline, header = self._newline, f"[{spelt_key(key)}]"
        section = Section("", (f"[{header}]" if is_listed else header) + newline, key, is_listed)
        section.gap = newline if place > 1 or str(self._sections[0]) else ""
        if place == len(self._sections) and self._end.strip():  # closing comments stay put
            section.gap, self._end = self._end + newline, ""
        section.items = [
            Item("", (name,), f"{spelt_key([name])} = ", spelt(value), "", newline)
            for name, value in table.items()
        ]
        self._sections.insert(place, section)
        return section

    def _remove(self, section: Section, among: list[Section]) -> None:
        among.remove(section)
        place = self._sections.index(section)
        del self._sections[place]
        if place < len(self._sections):
            after = self._sections[place]
            is_bare = not after.gap.strip()
            if section.gap.strip() or is_bare:
                after.gap = section.gap + ("" if is_bare and section.gap else after.gap)
        elif section.gap.strip():
            self._end = section.gap.rstrip() + self._newline + self._end


def _are_tables(values: Any) -> bool:
    return isinstance(values, list) and all(isinstance(value, dict) for value in values)
