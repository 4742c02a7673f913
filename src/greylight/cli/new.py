"""`greylight new`: a level file from a seed, a sentence or a picture of a floor plan."""

import shlex
import sys
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from greylight.errors import GreylightError
from greylight.wording import printable

_FRESH_SEEDS = 100_000  # few enough digits to type again
_MOST_SEED = 2**63 - 1  # TOML's largest integer
_PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp", ".gif")


def new(
    sentence: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SENTENCE]",
            help='Such as "a mossy dungeon with eight rooms and a locked vault".',
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Which level. Left out: a new one each time.")
    ] = None,
    plan: Annotated[
        Path | None, typer.Option(metavar="PICTURE", help="A floor plan to trace: PNG or JPEG.")
    ] = None,
    width: Annotated[
        float | None, typer.Option(metavar="METRES", help="The plan's width. Left out: a guess.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file. Left out: a free name.")
    ] = None,
) -> None:
    """Write a level file to play and edit, from a seed, a sentence or a picture of a plan."""
    import secrets

    from greylight.level.load import LEVEL_FILE_SUFFIX
    from greylight.level.making import saving, summary
    from greylight.level.making.design import design
    from greylight.level.making.sentence import read_sentence
    from greylight.level.making.text import level_text
    from greylight.materials.prompt import parse_prompt

    words = " ".join(" ".join(sentence or ()).split())
    for given in (*(sentence or ()), *words.split()):
        if given.lower().endswith(_PICTURES):
            raise GreylightError(f"{given}: to trace a picture, put --plan before it.")
        if given.lower().endswith(LEVEL_FILE_SUFFIX):
            raise GreylightError(f"{given}: to name the new file, put --out before it.")
    if width is not None and plan is None:
        raise GreylightError(
            "--width is the width of a picture's plan. Add --plan, or leave it out."
        )
    if seed is not None and not 0 <= seed <= _MOST_SEED:
        raise GreylightError(f"--seed {seed}: give a whole number from 0 to {_MOST_SEED}.")
    seed = secrets.randbelow(_FRESH_SEEDS) if seed is None else seed
    out = out and saving.checked(out)
    reading = read_sentence(words, lambda text: parse_prompt(text, False), plan is not None)

    lines = [("Understood", ", ".join(summary.understood(reading.brief)) or "nothing")] * bool(
        words
    )
    lines += [("Ignored", reading.ignored_text)] * bool(reading.ignored)
    command, layout = ["greylight", "new", *([words] if words else []), "--seed", str(seed)], None
    if plan is not None:
        from greylight.level.making.tracing.trace import trace

        traced = trace(plan, width)
        layout = traced.layout
        lines += [
            ("Traced", " ".join([f"{plan.name}, {traced.width_m:.1f} m wide.", *traced.notes]))
        ]
        command += ["--plan", plan.name, *(["--width", f"{width:g}"] if width else [])]
    made = design(reading.brief, seed, layout)
    lines += [("Made", summary.made(made)), ("To win", summary.to_win(made))]
    lines += [("Note", note) for note in summary.shortfalls(reading.brief, made)]

    heading = [f"Made by: {shlex.join(command)}", f"To win: {summary.to_win(made)}"]
    stem = plan.stem if plan else f"{made.theme}-{seed}"
    path = saving.save_new(level_text(made, heading), out, stem)
    name = str(path) if not str(path).startswith("-") else f"./{path}"
    name = name if shlex.quote(name) == name else f'"{name}"'
    _say([*lines, ("Wrote", f"{path}, with seed {seed} and the {made.spec.style} style.")])
    _say([("Next", f"greylight play {name}"), ("", f"greylight edit {name}")], width=sys.maxsize)


def _say(lines: list[tuple[str, str]], width: int = 100) -> None:
    for label, text in lines:
        text = printable(text, "?")
        text = textwrap.fill(
            text, width, initial_indent=f"{label:<12}", subsequent_indent=" " * 12,
            break_long_words=False, break_on_hyphens=False,
        )  # fmt: skip
        print(text)
