import codecs
import shutil
from pathlib import Path

import pytest

from greylight.errors import GreylightError
from greylight.level.drafting.draft import Draft
from greylight.level.load import BUILTIN_FOLDER

MODEL = Path(__file__).parents[2] / "fixtures/level-1-source.gltf"
TEXT = "# Mine.\nformat = 1\nseed = 1  # lucky\n"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("GREYLIGHT_CACHE", str(tmp_path / "cache"))
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    Path("hall.toml").write_text(TEXT)
    return Path("hall.toml")


def reseeded(draft, seed=2):
    draft.history.edit(lambda text: text.set(("seed",), seed), "Seed", None)
    return draft


def watched(draft):
    draft.watch()
    draft.watch()
    return draft.history.now.text


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_saving_keeps_the_encoding_and_the_line_endings(file, mark, encoding):
    text = TEXT.replace("\n", "\r\n")
    file.write_bytes(mark + text.encode(encoding))
    draft = reseeded(Draft(file))
    draft.save()
    assert file.read_bytes() == mark + text.replace("seed = 1", "seed = 2").encode(encoding)
    assert not draft.dirty
    draft.history.undo()
    assert draft.dirty


@pytest.mark.parametrize(
    ("given", "made", "start"),
    [
        (None, "level.toml", "format = 1\n"),
        ("new/é b.TOML", "new/é b.TOML", "format = 1\n"),
        ("vault", "vault.toml", "# A whole small game."),
        (BUILTIN_FOLDER / "vault.toml", "vault.toml", "# A whole small game."),
        ("hall.gltf", "hall-2.toml", 'format = 1\nsource = "hall.gltf"\n'),
    ],
)
def test_nothing_is_written_before_the_first_save(file, given, made, start):
    shutil.copy(MODEL, "hall.gltf")
    draft = reseeded(Draft(given and Path(given)))
    assert (draft.path, draft.made, len(list(Path().iterdir()))) == (Path(made), False, 2)
    draft.save()
    assert Path(made).read_text("utf-8").startswith(start)
    assert file.read_text() == TEXT


def test_a_free_name_that_was_taken_meanwhile_is_passed_over(file):
    draft = Draft(None)
    Path("level.toml").write_text(TEXT)
    draft.save()
    assert (draft.path.name, Path("level.toml").read_text()) == ("level-2.toml", TEXT)


def test_each_map_of_a_model_has_its_own_file(file):
    shutil.copy(MODEL, "maps.wad")
    for name in (None, "map02"):
        Draft(Path("maps.wad"), map=name).save()
    opened = [Draft(Path("maps.wad"), map=name) for name in (None, "MAP02", "MAP03")]
    assert [(draft.path.name, draft.made) for draft in opened] == [
        ("maps.toml", True), ("maps-MAP02.toml", True), ("maps-MAP03.toml", False),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "said"), [("seed = [", "not valid TOML"), ("format = 2", "Upgrade Greylight")]
)
def test_only_a_file_that_cannot_be_shown_is_refused(file, text, said):
    file.write_text(text)
    with pytest.raises(GreylightError, match=said):
        Draft(file)
    file.write_text("sed = true")
    assert Draft(file).history.now.data == {"sed": True}


def test_a_change_on_disk_is_taken_up_by_a_clean_draft(file):
    draft = Draft(file)
    file.write_text("seed = [")
    assert (watched(draft), "cannot be read" in draft.conflict) == (TEXT, True)
    file.write_text("seed = 7\n")
    assert (watched(draft), draft.dirty, draft.conflict) == ("seed = 7\n", False, None)


@pytest.mark.parametrize("is_watched", [False, True])
@pytest.mark.parametrize("existed", [False, True])
def test_a_change_on_disk_is_never_silently_overwritten(file, is_watched, existed):
    file = file if existed else Path("new.toml")
    draft = reseeded(Draft(file))
    ours = draft.history.now.text
    file.write_text("seed = 7\n")
    assert not is_watched or (watched(draft) == ours and draft.conflict)
    with pytest.raises(GreylightError, match="another program"):
        draft.save()
    assert file.read_text() == "seed = 7\n"
    draft.revert()
    assert (draft.history.now.text, draft.dirty, draft.conflict) == ("seed = 7\n", False, None)
    draft.history.undo()
    file.write_text("seed = 88\n")
    draft.save(overwrite=True)
    assert (file.read_text(), draft.dirty) == (ours, False)
    draft.history.undo()
    assert draft.history.now.text == "seed = 88\n"


def test_a_read_only_file_is_refused_and_the_draft_kept(file):
    draft = reseeded(Draft(file))
    file.chmod(0o444)
    with pytest.raises(GreylightError, match="read-only"):
        draft.save()
    assert (file.read_text(), draft.dirty) == (TEXT, True)


def test_unsaved_drafts_are_offered_newest_first_until_answered(file):
    for seed in (2, 3):
        reseeded(Draft(file), seed).mirror()
    draft = Draft(file)
    assert "never saved" in draft.recovery
    draft.recover(take=False)
    draft.recover(take=True)
    assert (draft.history.now.data["seed"], draft.recovery) == (2, None)
    assert Draft(file).rescued.version.data["seed"] == 2
    draft.save()
    assert Draft(file).recovery is None


def test_a_draft_of_an_older_file_does_not_silently_replace_the_newer(file):
    reseeded(Draft(file)).mirror()
    file.write_text("seed = 7\n")
    draft = Draft(file)
    assert "changed since" in draft.recovery
    draft.recover(take=True)
    watched(draft)
    with pytest.raises(GreylightError, match="changed since"):
        draft.save()
    draft.revert()
    assert (draft.history.now.text, draft.conflict) == ("seed = 7\n", None)
