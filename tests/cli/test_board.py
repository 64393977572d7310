import pytest

from lab.cli.board import Board


def shown(board, now_s=0, width=79, height=23, note=""):
    return [" ".join(line.plain.split()) for line in board.lines(note, now_s, width, height)]


@pytest.fixture
def crowded():
    board = Board()
    board.expected_bytes = 5
    for number in range(9):
        board.set("server", f"server-{number}", "ready", 0)
    for number in range(40):
        board.set("job", f"注文の仕事-{number:02}", "running" if number == 33 else "waiting", 0)
    return board


@pytest.mark.parametrize("width", [1, 19, 39, 79, 199])
@pytest.mark.parametrize("height", [1, 3, 7, 23, 59])
def test_it_fits_any_terminal(crowded, width, height):
    lines = crowded.lines("Still waiting for " + "this and " * 50, 9, width, height)
    assert 0 < len(lines) <= height
    assert max(line.cell_len for line in lines) <= width


def test_a_short_terminal_shows_the_busy_and_counts_the_rest(crowded):
    assert shown(crowded, height=7)[1:] == [
        "Servers 9 ready",
        "Jobs 1 running, 39 waiting",
        "注文の仕事-33 running",
        "0s",
    ]


@pytest.mark.parametrize(("width", "height"), [(119, 23), (39, None)])
def test_a_wide_terminal_and_the_last_picture_show_every_job(crowded, width, height):
    text = " ".join(shown(crowded, width=width, height=height))
    assert [number for number in range(40) if f"-{number:02} " not in text] == []


def test_the_rate_is_of_the_last_seconds_and_ends_with_the_download():
    board = Board()
    board.expected_bytes = 100_000_000
    seen = []
    for now_s, megabytes in ((0, 0), (2, 50), (4, 50), (6, 100), (8, 100)):
        board.received_bytes = megabytes * 1_000_000
        seen.append(shown(board, now_s)[0].partition("of 100.0 MB")[2])
    assert seen == ["", " 25.0 MB/s", " 0.0 MB/s", " 25.0 MB/s", ""]


def test_a_row_counts_the_time_from_its_start_to_its_end():
    board = Board()
    for now_s, state in ((0, "waiting"), (10, "running"), (12, "catching up")):
        board.set("job", "copy", state, now_s)
    assert shown(board, 14)[1] == "copy catching up 4s"
    board.set("job", "copy", "caught up", 15)
    assert shown(board, 60)[1] == "copy caught up 5s"
