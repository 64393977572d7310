import queue
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.core.errors import InputError, ServiceError
from lab.core.progress import Progress
from lab.lifecycle.home import Home, State

STATE = State(id="0", file=None, runtime="native", lineage="journal", ports={"kafka": 20001})


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "a home")


def test_a_home_remembers(home):
    with pytest.raises(ServiceError, match="lab up"):
        home.update(workers=2)
    home.write(STATE)
    assert Home(home.path).state == STATE


def test_changes_from_several_threads_are_all_kept(home):
    home.write(STATE)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(home.remember_created, "abcdefgh"))
    assert home.state.created == tuple("abcdefgh")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"version": 2, "id": {"reshaped": true}}', "newer lineage-lab"),
        *(
            (damaged, "damaged")
            for damaged in (b"", b'{"version": 1, "id"', b"[]", b'{"version": 1}', b"\0" * 9)
        ),
    ],
)
def test_a_state_that_cannot_be_read_is_refused_and_kept(home, content, cause):
    home.write(STATE)
    (home.path / "state.json").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        home.require_usable()
    assert (home.path / "state.json").read_bytes() == content


def test_a_folder_with_other_things_never_becomes_a_home(home):
    home.require_usable()
    with home.locked(Progress()):
        home.require_usable()
    (home.path / "thesis.tex").touch()
    with pytest.raises(InputError, match="not empty"):
        home.require_usable()
    with pytest.raises(InputError, match="is a file"):
        Home(home.path / "thesis.tex").require_usable()


def test_a_second_command_says_that_it_waits_and_then_goes_on(home):
    said = queue.SimpleQueue()

    class Telling(Progress):
        def say(self, message):
            said.put(message)

    def second_command():
        with Home(home.path).locked(Telling()):
            said.put("second")

    with home.locked(Telling()):
        threading.Thread(target=second_command, daemon=True).start()
        assert said.get(timeout=30).startswith("Waiting for another command")
        said.put("first")
    assert [said.get(timeout=30), said.get(timeout=30)] == ["first", "second"]


def test_a_purge_follows_no_link(home, tmp_path):
    home.write(STATE)
    (tmp_path / "kept").touch()
    (home.path / "link").symlink_to(tmp_path)
    home.delete()
    assert [path.name for path in tmp_path.iterdir()] == ["kept"]
