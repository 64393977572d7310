import subprocess
import sys

from lab.core.waiting import NotYet, wait_for
from lab.runtimes.logs import log_size, read_tail, trim_logs

LONG = (b"x" * 1022 + b"\n") * (17 << 10)


def test_a_log_is_trimmed_under_a_server_that_goes_on_writing(tmp_path):
    (tmp_path / "short.log").write_text("all of it\n")
    with (log := tmp_path / "server.log").open("ab", buffering=0) as output:
        output.write(LONG + b"before\n")
        size = log_size(log)
        trim_logs(tmp_path)
        output.write(b"after\n")
    assert log_size(log) < 5 << 20
    assert {len(line) for line in log.read_bytes().splitlines()[:-2]} == {1022}
    assert read_tail(log, since=size).endswith("before\nafter\n")
    assert read_tail(tmp_path / "short.log") == "all of it\n"


def test_the_journal_trims_the_logs_of_its_lab(tmp_path):
    def trimmed():
        if log_size(log) > 5 << 20:
            raise NotYet

    (log := tmp_path / "server.log").write_bytes(LONG)
    options = ["--port", "0", "--store", tmp_path / "journal.sqlite", "--trim-logs", tmp_path]
    with subprocess.Popen([sys.executable, "-m", "lab.web", *options]) as journal:
        try:
            wait_for("the log to be trimmed", trimmed, timeout_s=60)
        finally:
            journal.kill()
