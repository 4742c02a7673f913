"""Every command and example works as it is written, on the pages that host no game."""

import pytest
from docs.blocks import FOLLOWED, PAGES, opens_a_game
from docs.reader import Reader


@pytest.mark.parametrize("page", [page for page in FOLLOWED if not opens_a_game(page)])
def test_the_page_can_be_followed(page, tmp_path, monkeypatch, coarse):
    monkeypatch.chdir(tmp_path)
    Reader().follow(PAGES[page])


@pytest.mark.parametrize(
    "block",
    [
        "sh\ngreylight info arena.glb --jsno",
        "sh\ngreylight info nowhere.glb",
        "sh\ngreylight play nowhere.glb",
        "sh\ngreylight material 'sparkly brick' --out brick",
        "toml\n[game]\nhelth = 3",
        "python\nimport greylight\ngreylight.load_levels()",
    ],
)
def test_a_stale_example_is_found(block, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.md").write_text(f"```{block}\n```\n")
    with pytest.raises(Exception, match=r"jsno|nowhere|sparkly|helth|load_levels"):
        Reader().follow(tmp_path / "page.md")
