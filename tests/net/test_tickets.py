from greylight.net import tickets


def test_a_ticket_is_taken_once():
    tickets.keep("ws://game", "ada", "token")
    assert tickets.take("ws://game", "bob") is None
    assert [tickets.take("ws://game", "ada") for _ in range(2)] == ["token", None]


def test_only_so_many_games_are_remembered(cache):
    for game in range(70):
        tickets.keep(f"ws://game-{game}", "ada", "token")
    assert len(list((cache / "tickets").iterdir())) == 64
