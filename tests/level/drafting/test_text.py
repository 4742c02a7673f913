import random
import re
from copy import deepcopy

import pytest

from greylight.errors import GreylightError
from greylight.level.drafting.history import History, Version
from greylight.level.drafting.text import Text, data_of
from greylight.level.load import BUILTIN_FOLDER

TABLES = """\
# About the level.
format = 1   # the version
seed   = 0x10

# The hall.
[[room]]
name = 'hall'
outline = [
  [0.0, 0],  # the origin
  [8, 0], [8, 6e0],
  [0, 6]
]
# ceiling = 4

[[entity]]  # between the rooms
kind = "spawn"
at = [1, 0, 3.50]

# ---- The east wing ----

# The passage.
[[room]]
  outline = [[8,2],[12,2],[12,4],[8,4]]
  floor = +0.0

[material.brick]
color = "#a05a44" # not [a comment] in "#quotes"

[material."odd.name"]
bump = 1_0e-2
# The end.
"""
INLINE = """\
format = 1
sun.intensity = 3
sun . 'color' = "#fff"
note = \"\"\"
[[room]] # no table, "" and no comment
\"\"\"

room = [  # every room
  # The west.
  { name = "a", outline = [[0, 0], [1, 0], [1, 1]] },  # first
  {name="b",outline=[[1,0],[2,0],[1,1]],sky=true},

  # Alone.
  { name = "c", outline = [] },

  { name = "d", at = 1979-05-27 07:32:00 }, { name = 'e]' }
  # The last word.
]
entity = [{ kind = "key" }, { kind = "door", size.x = 1 }]

[material]
brick = { color = "#a8a8a8" }
wood.color = "#111"
"""
SAMPLES = [TABLES, INLINE, "", "# Only this", "a = 1", "[[room]]\n[[room]]\nx = []"]
SAMPLES += [(BUILTIN_FOLDER / "vault.toml").read_text("utf-8")]


def between(start, end):
    return TABLES[TABLES.index(start) : TABLES.index(end)]


def edited(text, *steps):
    draft = Text(text, data_of(text))
    for op, *arguments in steps:
        getattr(draft, op)(*arguments)
    assert data_of(str(draft)) == draft.data
    return str(draft)


@pytest.mark.parametrize(
    ("text", "step", "old", "new"),
    [
        (TABLES, ("set", ("format",), 2), "format = 1 ", "format = 2 "),
        (TABLES, ("set", ("seed",), 16.0), "", ""),
        (TABLES, ("set", ("style",), "clay"), "0x10\n", '0x10\nstyle = "clay"\n'),
        (TABLES, ("set", ("entity", 0, "at"), [0.1 + 0.2, 0, 3.5]), "[1, 0, 3", "[0.3, 0, 3"),
        (
            TABLES,
            ("set", ("room", 0, "outline"), [[0, 0], [4, -1], [8, 0], [8, 6], [0, 6]]),
            "origin\n",
            "origin\n  [4, -1],\n",
        ),
        (TABLES, ("set", ("room", 1, "sky"), True), "+0.0\n", "+0.0\n  sky = true\n"),
        (TABLES, ("unset", ("room", 1, "floor")), "  floor = +0.0\n", ""),
        (TABLES, ("remove", ("room", 0)), between("# The hall", "[[entity"), ""),
        (TABLES, ("remove", ("room", 1)), between("# The passage", "[material"), ""),
        (TABLES, ("insert", ("entity", 1), {"a": 1}), "3.50]\n", "3.50]\n\n[[entity]]\na = 1\n"),
        (TABLES, ("set", ("material", " ", "c"), 1), "end.\n", 'end.\n\n[material." "]\nc = 1\n'),
        (INLINE, ("set", ("room", 1, "sky"), False), "sky=true", "sky=false"),
        (INLINE, ("set", ("room", 2, "floor"), 1), "[] }", "[], floor = 1 }"),
        (INLINE, ("unset", ("room", 1, "sky")), ",sky=true", ""),
        (INLINE, ("remove", ("room", 0)), re.search(r"  { name = .a.*\n", INLINE)[0], ""),
        (INLINE, ("remove", ("room", 2)), '  # Alone.\n  { name = "c", outline = [] },\n\n', ""),
        (INLINE, ("remove", ("room", 4)), ", { name = 'e]' }", ""),
        (INLINE, ("insert", ("room", 2), {"a": 1}), "true},\n", "true},\n  { a = 1 },\n"),
        (INLINE, ("insert", ("room", 0), {"a": 1}), "  # The w", "  { a = 1 },\n  # The w"),
        (INLINE, ("set", ("sun", "a"), 1), '"#fff"\n', '"#fff"\nsun.a = 1\n'),
        (INLINE, ("set", ("material", "tin"), {"a": 1}), '"#111"\n', '"#111"\ntin = { a = 1 }\n'),
        ("format = 1\n", ("insert", ("room", 0), {"a": 1}), "\n", "\n\n[[room]]\na = 1\n"),
        ("room = []\n", ("insert", ("room", 0), {"a": 1}), "[]", "[\n  { a = 1 },\n]"),
        ("# Mine.\n[[room]]\n", ("remove", ("room", 0)), "[[room]]\n", ""),
        ("# Mine.\n[[room]]\n", ("set", ("seed",), 1), ".\n", ".\nseed = 1\n\n"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_change_touches_only_its_own_text(text, step, old, new, newline):
    assert old == "" or text.count(old) == 1
    wanted = text.replace(old, new) if old else text
    assert edited(text.replace("\n", newline), step) == wanted.replace("\n", newline)


@pytest.mark.parametrize(
    "step",
    [
        ("set", ("room", 2, "floor"), 1),
        ("set", ("room", -1, "floor"), 1),
        ("set", ("room", "floor"), 1),
        ("set", ("format", "a"), 1),
        ("set", ("room", 0), 1),
        ("set", ("seed",), 2**63),
        ("set", ("seed",), [None]),
        ("set", ("seed",), [[[[[[[[1]]]]]]]]),
        ("insert", ("room", 3), {}),
        ("insert", ("room", 0), 1),
        ("insert", ("seed", 0), 1),
        ("insert", (0,), 1),
        ("remove", ("seed",)),
        ("unset", ("room", 0)),
    ],
)
def test_a_change_that_has_no_place_is_refused(step):
    with pytest.raises(GreylightError):
        edited(TABLES, step)


def places(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def any_value(dice, depth=0):
    kind = dice.randrange(4 if depth < 2 else 2)
    if kind == 2:
        return [any_value(dice, depth + 1) for _ in range(dice.randrange(3))]
    if kind == 3:
        return any_table(dice, depth)
    return dice.choice([1, -2.5, 1e-7, True, "", 'a"\\\n#]', "é\x7f\U0001f600"])


def any_table(dice, depth=0):
    return {
        dice.choice(["a", "b c", ""]): any_value(dice, depth + 1) for _ in range(dice.randrange(3))
    }


def any_step(dice, data):
    """A step, and the data after it by the plainest means."""
    data = deepcopy(data)
    holders = [(p, v) for p, v in places(data) if isinstance(v, dict | list)]
    depth = dice.choice(sorted({len(path) for path, _ in holders}))
    path, holder = dice.choice([each for each in holders if len(each[0]) == depth])
    is_list = isinstance(holder, list)
    value = any_table(dice) if is_list and len(path) == 1 else any_value(dice)
    keys = list(range(len(holder)) if is_list else holder)
    if keys and dice.random() < 0.4:
        del holder[key := dice.choice(keys)]
        return ("remove" if is_list else "unset", (*path, key)), data
    if is_list and (not keys or dice.random() < 0.6):
        holder.insert(index := dice.randint(0, len(holder)), value)
        return ("insert", (*path, index), value), data
    key = dice.choice(keys if is_list else [*keys, "new", "a"])
    if not (path or isinstance(value, str)) and isinstance(holder.get(key), list):
        value = [any_table(dice)]
    holder[key] = value
    return ("set", (*path, key), value), data


def pruned(value):
    """A table that only its members implied goes with the last of them."""
    if isinstance(value, dict):
        inner = {key: pruned(each) for key, each in value.items()}
        return {key: each for key, each in inner.items() if each not in ({}, [])}
    return [pruned(each) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("sample", range(len(SAMPLES)))
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_random_edits_read_back_and_undo_exactly(sample, newline, seeds=1):
    first = SAMPLES[sample].replace("\n", newline)
    for seed in range(seeds if len(first) > 2_000 else 4 * seeds):
        dice, history = (
            random.Random(f"{sample}{newline}{seed}"),
            History(Version(first, data_of(first))),
        )
        texts = [first]
        for _ in range(15):
            before = history.now
            kept = deepcopy(before.data)
            (op, *arguments), wanted = any_step(dice, before.data)
            history.edit(
                lambda text, op=op, arguments=arguments: getattr(text, op)(*arguments), "", None
            )
            text = history.now.text
            assert data_of(text) == history.now.data
            assert pruned(history.now.data) == pruned(wanted)
            assert before.data == kept
            assert len(set(re.findall(r"\r\n|\r|\n", before.text + text))) <= 1
            if op == "insert" or (op == "set" and arguments[0] not in dict(places(kept))):
                letters = iter(text)
                assert all(letter in letters for letter in "".join(before.text.split()))
            texts += [text] if text != texts[-1] else []
            if dice.random() < 0.3:  # the next edit then starts from the text alone
                history.undo()
                history.redo()
        for text in texts[-2::-1]:
            history.undo()
            assert history.now.text == text
        for text in texts[1:]:
            history.redo()
            assert history.now.text == text


@pytest.mark.parametrize("text", [TABLES, INLINE])
def test_adding_then_removing_gives_the_same_text(text):
    data = data_of(text)
    for table in ("room", "entity"):
        for index in range(len(data[table]) + 1):
            path = (table, index)
            assert edited(text, ("insert", path, {"a": 1}), ("remove", path)) == text
        for index in range(len(data[table])):
            path = (table, index, "new")
            assert edited(text, ("set", path, 1), ("unset", path)) == text


def test_a_drag_is_one_step_and_a_failed_edit_is_none():
    history = History(Version(TABLES, data_of(TABLES)))

    def move(x, merge, author="ada"):
        history.edit(lambda text: text.set(("entity", 0, "at", 0), x), "Move", author, merge)

    for x, merge in ((2, False), (3, True), (1, True), (4, True)):
        move(x, merge)
    assert len(history.past) == 1
    move(5, True, "bob")
    with pytest.raises(GreylightError):
        history.edit(lambda text: (text.set(("seed",), 1), text.remove(("room", 9))), "", "bob")
    move(6, False)
    assert history.now.text == TABLES.replace("[1, 0, 3", "[6, 0, 3")
    assert len(history.past) == 3
