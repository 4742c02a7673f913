"""Every command and example works as it is written, on the pages that host a game."""

import pytest
from docs.blocks import FOLLOWED, PAGES, opens_a_game
from docs.reader import Reader


@pytest.mark.parametrize("page", [page for page in FOLLOWED if opens_a_game(page)])
def test_the_page_can_be_followed(page, tmp_path, monkeypatch, coarse):
    monkeypatch.chdir(tmp_path)
    Reader().follow(PAGES[page])
