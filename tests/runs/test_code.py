"""Which files are a pipeline's code."""

import pytest

from lab.components.command.pipeline import CommandPipeline
from lab.core.errors import InputError

FILES = ("job.py", "helpers/text.py", "q.sql", "rates.csv", "marts/models/a.sql", "marts/seeds/a.csv")


def write(fake, name, text="changed"):
    (fake.folder / name).parent.mkdir(parents=True, exist_ok=True)
    (fake.folder / name).write_text(text)


@pytest.fixture(autouse=True)
def files(fake):
    for name in (*FILES, "marts/dbt_project.yml", "marts/env/pyvenv.cfg"):
        write(fake, name, "import helpers.text")


@pytest.mark.parametrize(
    ("keys", "edited", "is_code"),
    [
        ({"args": ["q.sql"]}, "q.sql", True),
        ({"args": ["--sql=./q.sql"]}, "q.sql", True),
        ({"args": ["-c", "psql -f 'q.sql' && echo done"]}, "q.sql", True),
        ({"args": ["rates.csv"]}, "rates.csv", True),
        ({"args": ["run", "job.py"]}, "helpers/text.py", True),
        ({"args": ["--project-dir", "marts"]}, "marts/models/a.sql", True),
        ({"args": ["marts"]}, "marts/models/new.sql", True),
        ({"args": ["marts"]}, "marts/seeds/a.csv", True),
        ({"args": ["."]}, "q.sql", True),
        ({"args": ["later.sql"]}, "later.sql", True),
        ({"watch": ["marts/**/*.sql"]}, "marts/models/a.sql", True),
        ({"watch": ["marts"]}, "marts/seeds/a.csv", True),
        ({"watch": ["marts/**/*.sql"]}, "marts/seeds/a.csv", False),
        ({"args": ["marts"]}, "marts/target/a.sql", False),
        ({"args": ["marts"]}, "marts/env/a.py", False),
        ({"args": ["marts"]}, "marts/models/logs/a.sql", True),
        ({"args": ["marts"]}, "marts/models/logs/a.log", False),
        ({"args": ["cat marts/*/*.sql"]}, "marts/models/a.sql", True),
        ({"args": ["marts/seeds/*.csv"]}, "marts/seeds/new.csv", True),
        ({"args": ["select * from t"]}, "rates.csv", False),
        ({"args": ["python 'my job.py'"]}, "my job.py", True),
        ({"args": ["/proc/uptime", "/proc/self/stat"]}, "q.sql", False),
        ({"args": ["-fq.sql"]}, "q.sql", True),
        ({"args": ["a.jar:b.jar"]}, "b.jar", True),
        ({"args": ["."]}, "rates.csv", False),
        ({"args": ["/", "..", "x" * 5000, "nul\0", "x" * 5000 + "*", "nul\0/*"]}, "q.sql", False),
    ],
)
def test_a_batch_runs_again_when_a_file_that_it_names_changes(fake, keys, edited, is_code):
    fake.declare(job={"engine": "process", **keys})
    fake.up()
    write(fake, edited)
    assert ("has changed" in (fake.problem("job") or "")) == is_code
    assert (fake.up(), fake.up()) == (["start job"] * is_code, [])


@pytest.mark.parametrize(
    ("run", "edited"),
    [
        (["python", "-u", "q.sql"], "q.sql"),
        (["python", "-m", "job"], "helpers/text.py"),
        (["true", "run", "job.py"], "job.py"),
        (["true", "run", "python", "-m", "job"], "job.py"),
        (["true", "dbt", "build"], "marts/models/a.sql"),
        (["true", "-c", "python -m job"], "job.py"),
        (["python", "-c", "import job"], "job.py"),
        (["true", "uv", "run", "tool"], "src/tool/main.py"),
        (["true", "bin/all.sh"], "helpers/text.py"),
        (["true", "bin/all.sh"], "q.sql"),
        (["true", "make"], "Makefile"),
        (["true", "make"], "q.sql"),
        (["true", "make"], "bin/load"),
        (["true", "make"], "marts/seeds/b.sql"),
    ],
)
def test_a_command_is_stale_when_its_script_or_project_changes(fake, run, edited):
    write(fake, "dbt_project.yml")
    write(fake, "Makefile", "all:\n\tsh bin/all.sh\n\tcd marts/seeds && cat b.sql")
    write(fake, "bin/all.sh", 'python job.py rates.csv  # not marts/models/a.sql\n"$(dirname "$0")/load"')
    write(fake, "bin/load", "#!/usr/bin/env bash\npsql -f q.sql || bin/all.sh")
    fake.declare(job={"engine": "command", "run": run})
    fake.up()
    write(fake, "rates.csv")
    assert fake.problem("job") is None
    write(fake, edited)
    assert "is stale" in fake.problem("job")


@pytest.mark.parametrize(
    ("named", "output"),
    [("out.csv", "out.csv"), ("rates.csv", "rates.csv"), ("q.sql", "q.sql"), ("marts", "marts/out/1.json")],
)
def test_what_the_run_writes_is_not_its_code(fake, named, output):
    fake.declare(job={"engine": "process", "args": [named]})
    fake.behaviour["job"] = lambda: write(fake, output, fake.ids["job"])
    for force in (False, True):
        assert (fake.up(force=force), fake.problem("job")) == (["start job"], None)
        write(fake, output)
        assert fake.up() == []


def test_what_a_later_pipeline_writes_is_not_its_code(fake):
    job = {"engine": "process", "args": ["marts", "out.txt"]}
    fake.declare(first=job, second=job | {"after": ["first"]})
    fake.behaviour["second"] = lambda: [write(fake, name) for name in ("marts/out.csv", "out.txt")]
    fake.up()
    assert (fake.problem("first"), fake.up()) == (None, [])


def test_a_source_file_that_is_saved_during_the_run_is_not_vouched_for(fake):
    fake.declare(job={"engine": "process", "args": ["q.sql"]})
    fake.up()
    fake.behaviour["job"] = lambda: write(fake, "q.sql")
    fake.up(force=True)
    assert "q.sql has changed" in fake.problem("job")


def test_a_script_that_is_saved_during_its_first_run_is_not_vouched_for(fake):
    fake.declare(job={"engine": "process", "args": ["run", "job.py"]})
    fake.behaviour["job"] = lambda: write(fake, "job.py", f"import helpers  # {fake.ids['job']}")
    fake.up()
    assert "job.py has changed" in fake.problem("job")
    # It changes again, so it is the run that writes it.
    assert (fake.up(), fake.up()) == (["start job"], [])


def test_the_seeds_of_a_dbt_project_count_though_its_database_is_beside_them(fake):
    fake.declare(job={"engine": "command", "run": ["sh", "-c", "cd marts; true dbt build; date > db"]})
    fake.up()
    assert fake.problem("job") is None
    write(fake, "marts/seeds/a.csv")
    assert "is stale" in fake.problem("job")


def test_a_linked_folder_counts_and_a_loop_of_links_ends(fake):
    (fake.folder / "helpers/shared").symlink_to("../marts")
    (fake.folder / "marts/back").symlink_to("../helpers")
    fake.declare(job={"engine": "process", "args": ["helpers"]})
    fake.up()
    write(fake, "marts/models/a.sql")
    assert (fake.up(), fake.up()) == (["start job"], [])


def test_a_stream_restarts_for_its_code_and_not_for_its_output(fake):
    fake.declare(job={"engine": "server", "streaming": True, "args": ["q.sql", "out.csv", "secret"]})
    fake.up()
    for text in "ab":
        write(fake, "out.csv", text)
        assert fake.up() == []
        write(fake, "q.sql", text)
        assert "q.sql has changed" in fake.problem("job")
        assert fake.up() == ["stop job", "start job"]
    assert "secret" not in (fake.home.path / "state.json").read_text()


def test_a_pattern_that_matches_nothing_is_named(fake):
    fake.declare(job={"engine": "process", "watch": ["sq/*.sql"]})
    fake.up()
    assert fake.progress.warnings == ["job watches sq/*.sql, which matches no file."]
    fake.declare(job={"engine": "process", "watch": ["**.sql"]})
    with pytest.raises(InputError, match="no pattern"):
        fake.up()


@pytest.mark.parametrize(
    ("run", "file", "drilled"),
    [
        ("python job.py q.sql", "bad.py", "python bad.py q.sql"),
        ("python -X utf8 job.py", "bad.py", "python -X utf8 bad.py"),
        ("uv run job.py -m fast", "bad.py", "uv run bad.py -m fast"),
        ("python -u -m job 1", "bad.py", "python -u bad.py 1"),
        ("python job.py --sql=q.sql", "bad.sql", "python job.py --sql=bad.sql"),
        ("./job.py 1", "bad.py", "./bad.py 1"),
        ("python job.py", "bad", "python bad"),
        ("dbt run", "bad.sql", None),
    ],
)
def test_a_drill_replaces_the_right_word_of_a_command(fake, run, file, drilled):
    pipeline = CommandPipeline(run=tuple(run.split())).with_file(fake.folder, file)
    assert (pipeline and " ".join(pipeline.run)) == drilled
