"""The manual's links lead somewhere, and it has the commands and options that the program has."""

import json
import re
import shlex
import subprocess
import sys

import pytest
import typer.main
from docs.blocks import PAGES, ROOT, RUN, SHOWN, blocks_of, is_slow, prose_of

from greylight.cli import app

CARDS = sorted(ROOT.glob("src/**/*.md"))
# Runs each script as far as its options. One that has no parser is only imported.
PARSE = """
import argparse, json, runpy, sys
from pathlib import Path

parse = argparse.ArgumentParser.parse_args
def parse_and_stop(parser):
    parse(parser)
    sys.exit(0)
argparse.ArgumentParser.parse_args = parse_and_stop

for words in json.loads(sys.argv[1]):
    print(*words, file=sys.stderr)
    sys.argv, sys.path[0] = words, str(Path(words[0]).parent)
    has_parser = "parse_args()" in Path(words[0]).read_text("utf-8")
    assert has_parser or len(words) == 1
    try:
        runpy.run_path(words[0], run_name="__main__" if has_parser else None)
    except SystemExit as stop:
        assert not stop.code
"""


def commands_under(group, names=()):
    if not hasattr(group, "commands"):
        return {names: group}
    found = (commands_under(each, (*names, name)) for name, each in group.commands.items())
    return {names: command for commands in found for names, command in commands.items()}


COMMANDS = commands_under(typer.main.get_command(app))
WRITTEN = [
    words
    for path in [*PAGES.values(), *CARDS]
    for block in blocks_of(path)
    for words in block.commands
]


def command_of(words):
    """The command that these words give Greylight, and its arguments."""
    words = words[words.index("greylight") + 1 :]
    names = next(names for names in COMMANDS if tuple(words[: len(names)]) == names)
    return COMMANDS[names], words[len(names) :]


def flags_of(command):
    options = [param.opts + param.secondary_opts for param in command.params]
    return [flags for flags in options if flags[0].startswith("--")]


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", prose_of(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links_of(path):
    for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(path)):
        name, _, anchor = link.partition("#")
        if "://" not in link:
            yield link, (path.parent / name).resolve() if name else path, anchor


def test_every_link_leads_to_a_file_and_a_heading():
    broken = [
        f"{path.name}: {link}"
        for path in [*PAGES.values(), *CARDS]
        for link, target, anchor in links_of(path)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert not broken


def test_the_readme_leads_to_every_page_and_some_page_to_every_picture_and_example():
    from_readme = {target for _, target, _ in links_of(PAGES["README"])}
    assert set(ROOT.glob("docs/*.md")) - from_readme == set()
    shown = {target for path in PAGES.values() for _, target, _ in links_of(path)}
    assert set(ROOT.glob("docs/pictures/*")) - shown == set()
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/*.py"))
    assert [path.name for path in ROOT.glob("examples/*.py") if path.name not in tests] == []


def test_every_source_file_that_is_named_exists():
    missing = [
        f"{page}: {name}"
        for page, path in PAGES.items()
        for name in re.findall(r"`([\w/]+/\w+\.(?:py|wgsl))`", prose_of(path))
        if not ((ROOT / name).exists() or any(ROOT.glob(f"src/**/{name}")))
    ]
    assert not missing


def test_no_block_escapes_by_its_language():
    blocks = [block for path in PAGES.values() for block in blocks_of(path)]
    assert {block.language for block in blocks} <= RUN | SHOWN
    shown = "".join(block.text for block in blocks if block.language in SHOWN)
    commands = re.findall(r"^(?:greylight|python|pip|ray|torchrun) .*", shown, re.MULTILINE)
    assert [line for line in commands if shlex.split(line, comments=True) not in WRITTEN] == []


@pytest.mark.parametrize("names", COMMANDS, ids=" ".join)
def test_each_option_is_on_a_page_that_names_its_command(names):
    texts = [path.read_text("utf-8") for path in PAGES.values()]
    text = "".join(text for text in texts if re.search(rf"(greylight |`){' '.join(names)}\b", text))
    written = set(re.findall(r"--[a-z-]+", text))
    missing = [flags for flags in flags_of(COMMANDS[names]) if not written & {*flags}]
    assert text
    assert not missing


def test_a_command_in_a_sentence_has_the_options_that_it_is_given():
    starts = "|".join(" ".join(names) for names in COMMANDS)
    for page, path in PAGES.items():
        for line in re.findall(rf"`(?:greylight )?((?:{starts}) [^`]*)`", prose_of(path)):
            command, arguments = command_of(["greylight", *shlex.split(line)])
            known = {flag for flags in flags_of(command) for flag in flags}
            assert {word for word in arguments if word.startswith("--")} <= known, (page, line)


def test_slow_commands_parse():
    ours = [words for words in WRITTEN if "greylight" in words]
    assert any(map(is_slow, ours))
    for words in ours:
        command, arguments = command_of(words)
        command.make_context(shlex.join(words), arguments)


def test_rays_own_commands_parse():
    scripts = pytest.importorskip("ray.scripts.scripts", reason="needs the cluster extra")
    starts = [words[2:] for words in WRITTEN if words[:2] == ["ray", "start"]]
    assert starts and all(scripts.start.make_context("start", words) for words in starts)


def test_scripts_import_and_take_the_options_that_are_written():
    scripts = [words[1:] for words in WRITTEN if words[0] == "python" and is_slow(words)]
    for folder in ("benchmarks", "docs/scripts"):  # apart, as each imports from its own folder
        chosen = json.dumps([words for words in scripts if words[0].startswith(folder)])
        command = [sys.executable, "-c", PARSE, chosen]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
        assert result.returncode == 0 and folder in result.stderr, result.stderr[-2000:]
