"""A seed is loaded once, wherever a command is killed. The stack tests have a real store."""

from contextlib import suppress
from types import SimpleNamespace

import pytest

from lab.core.errors import InputError
from lab.lifecycle.datasets import check_datasets, create_datasets, delete_datasets, seed_checks
from lab.lifecycle.home import Home, State
from lab.lifecycle.session import load_lab

ROWS = [{"id": 1}, {"id": 2}]


class Killed(Exception):
    pass


class Harness:
    """This is a session with one dataset in memory. It can be killed at any write to either."""

    def __init__(self, folder, kind="bucket", *, outside=False):
        self.seed, self.rows, self.said, self.writes_left = folder / "seed.csv", None, [], -1
        self.seed.write_text("id\n1\n2\n")
        dataset = f"{{{kind}: some.name, columns: {{id: int}}, key: [id], seed: seed.csv}}"
        (folder / "lab.yaml").write_text(f"version: 1\npipelines: {{}}\ndatasets:\n  staff: {dataset}\n")
        self.lab, self.home = load_lab(folder / "lab.yaml"), Home(folder / "home")
        self.home.write(State(id="x", file=None, runtime="native", lineage="journal"))
        write = self.home.write
        self.home.write = lambda state: (self.step(), write(state))
        self.store = store = self.lab.store_of("staff")(self.lab.file.datasets["staff"], None)
        store.exists = lambda: self.rows is not None if store.exists_when_empty else bool(self.rows)
        store.is_empty = lambda: not self.rows
        store.create, store.delete, store.load = lambda _: self.put([]), lambda: self.put(None), self.load
        theirs = {each.name: SimpleNamespace(url="theirs") for each in self.lab.components}
        self.stack = SimpleNamespace(outside=theirs if outside else {}, servers_of=lambda name: [])
        self.progress = SimpleNamespace(say=self.said.append, warn=self.said.append)
        datasets = type("Datasets", (dict,), {"clients": None})(staff=store)
        self.context = SimpleNamespace(datasets=datasets, progress=self.progress, workers=1)

    def step(self):
        self.writes_left -= 1
        if self.writes_left == -1:
            raise Killed

    def put(self, rows):
        self.step()
        self.rows = rows

    def load(self, rows):
        for some in [rows] if self.store.loads_atomically else [[row] for row in rows]:
            self.put([*self.rows, *some])

    def up(self):
        create_datasets(self)
        (check,) = seed_checks(self)
        return check


@pytest.mark.parametrize("kind", ["bucket", "topic"])
@pytest.mark.parametrize("first", range(7))
@pytest.mark.parametrize("second", [0, 1, 3])
def test_a_seed_is_there_once_after_two_kills(tmp_path, kind, first, second):
    lab = Harness(tmp_path, kind)
    for lab.writes_left in (first, second):
        with suppress(Killed):
            lab.up()
    lab.writes_left = -1
    assert (lab.up().status, lab.rows) == ("passed", ROWS)


def test_a_seed_that_is_half_loaded_fails_its_check(tmp_path):
    lab = Harness(tmp_path, "topic")
    lab.writes_left = 4
    with pytest.raises(Killed):
        lab.up()
    assert lab.rows == ROWS[:1]
    assert [(each.status, "interrupted" in each.detail) for each in seed_checks(lab)] == [("failed", True)]


@pytest.mark.parametrize("kind", ["bucket", "topic"])
def test_rows_that_a_job_has_removed_stay_away_until_a_reset(tmp_path, kind):
    lab = Harness(tmp_path, kind)
    lab.up()
    lab.rows = []
    assert (lab.up().status, lab.rows) == ("passed", [])
    delete_datasets(lab)
    assert (lab.up().status, lab.rows) == ("passed", ROWS)


def test_a_dataset_that_had_to_be_created_again_gets_its_seed_again(tmp_path):
    lab = Harness(tmp_path, "topic")
    lab.up()
    lab.rows = None
    assert (lab.up().status, lab.rows) == ("passed", ROWS)


def test_an_edited_seed_fails_its_check_but_one_saved_otherwise_does_not(tmp_path):
    lab = Harness(tmp_path)
    lab.up()
    lab.seed.write_bytes("\ufeffID\r\n1\r\n2\r\n\r\n".encode())
    assert lab.up().status == "passed"
    lab.seed.write_text("id\n1\n2\n3\n")
    check = lab.up()
    assert (check.name, check.status, lab.rows) == ("seed.staff", "failed", ROWS)
    assert "seed.csv has changed" in check.detail and "`lab reset`" in check.detail


@pytest.mark.parametrize(("outside", "remedy"), [(False, "`lab reset`"), (True, "Delete it there")])
def test_a_seed_is_not_added_to_other_rows(tmp_path, outside, remedy):
    lab = Harness(tmp_path, "topic", outside=outside)
    lab.rows = [{"id": 9}]
    check = lab.up()
    assert (check.status, lab.rows) == ("failed", [{"id": 9}])
    assert "is not loaded" in check.detail and remedy in check.detail


def test_someone_elses_topic_is_not_deleted_to_mend_half_a_seed(tmp_path):
    lab = Harness(tmp_path, "topic", outside=True)
    lab.rows, lab.writes_left = [], 2
    with pytest.raises(Killed):
        lab.up()
    assert (lab.up().status, lab.rows) == ("failed", ROWS[:1])


def test_a_store_that_refuses_the_rows_fails_the_check_and_lets_the_lab_start(tmp_path):
    def refuse(rows):
        raise InputError("it has other columns")

    lab = Harness(tmp_path)
    lab.store.load = refuse
    assert lab.up().status == "failed"
    assert lab.said == ["The seed of staff was not loaded: it has other columns"]


def test_only_a_topic_may_repeat_a_key(tmp_path):
    for kind in ("topic", "bucket"):
        (tmp_path / kind).mkdir()
    topic, folder = Harness(tmp_path / "topic", "topic"), Harness(tmp_path / "bucket")
    for lab in (topic, folder):
        lab.seed.write_text("id\n1\n1\n")
    assert (topic.up().status, topic.rows) == ("passed", [{"id": 1}] * 2)
    with pytest.raises(InputError, match=r"seed\.csv, line 3: id '1' is also the key"):
        check_datasets(folder.lab, folder.home, folder.progress)


def test_what_a_server_would_refuse_is_found_before_it_starts(tmp_path, monkeypatch):
    lab = Harness(tmp_path)
    refusal = staticmethod(lambda spec, row: ("id is even.", "Make it odd.") if row["id"] == 2 else None)
    monkeypatch.setattr(type(lab.store), "row_mistake", refusal)
    with pytest.raises(InputError, match=r"seed\.csv, line 3: id is even"):
        check_datasets(lab.lab, lab.home, lab.progress)


def test_a_missing_seed_is_named_in_the_lab_file(tmp_path):
    lab = Harness(tmp_path)
    lab.seed.unlink()
    with pytest.raises(InputError, match=r"lab\.yaml, line 4: there is no file .*seed\.csv"):
        check_datasets(lab.lab, lab.home, lab.progress)


def test_a_loaded_seed_is_parsed_again_only_when_its_file_has_changed(tmp_path, monkeypatch):
    lab = Harness(tmp_path)
    lab.up()
    monkeypatch.setattr("lab.lifecycle.seeds._read", lambda *_: pytest.fail("parsed"))
    check_datasets(lab.lab, lab.home, lab.progress)
    assert lab.up().detail == "was given the 2 rows of seed.csv"
    monkeypatch.undo()
    lab.seed.write_text("id\n1\nx\n")
    with pytest.raises(InputError, match="line 3"):
        check_datasets(lab.lab, lab.home, lab.progress)
