"""`lab up` with its standard error on a real pseudo-terminal."""

import contextlib
import json
import os
import pty
import re
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

PLAIN = [
    "warning: Port [bold]1 is taken.",
    "kafka is ready",
    "Running [/red]:smile:",
    "The batch is ready",
    "A check says [/this]",
    "Verifying",
]


class Terminal:
    def __init__(self, flags, silence_s, variables):
        self._master, slave = pty.openpty()
        self.written = b""
        inherited = {name: value for name, value in os.environ.items() if name != "CI"}
        self.process = subprocess.Popen(
            [sys.executable, Path(__file__).with_name("scripted_up.py"), str(silence_s), "up", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=slave,
            env=inherited | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"} | variables,
            # A suite that runs in the background ignores SIGINT, and would pass that on.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(slave)

    @property
    def screen(self):
        """Follow the codes that go up and erase a line, and leave out the times."""
        lines, row = [""], 0
        for part in re.split(r"(\x1b\[[\d;?]*\w|\r|\n)", self.written.decode(errors="replace")):
            row += {"\n": 1, "\x1b[1A": -1}.get(part, 0)
            lines += [""] * (row + 1 - len(lines))
            if part == "\x1b[2K":
                lines[row] = ""
            elif part.isprintable():
                lines[row] += part
        return [" ".join(re.sub(r" [\d.]+s\b", "", line).split()) for line in lines if line]

    def read(self):
        assert select.select([self._master], [], [], 120)[0], self.screen
        # Linux ends a terminal's output with an error.
        with contextlib.suppress(OSError):
            self.written += (chunk := os.read(self._master, 65536))
            return chunk

    def await_line(self, line):
        while line not in self.screen:
            assert self.read(), self.screen

    def finish(self, answer):
        self.process.stdin.write(answer)
        self.process.stdin.flush()
        while self.read():
            pass
        return self.process.communicate()[0].decode()

    def close(self):
        with self.process:
            self.process.kill()
        os.close(self._master)


@pytest.fixture
def start(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda *flags, silence_s=3600, **variables: stack.enter_context(
            contextlib.closing(Terminal(flags, silence_s, {"LAB_HOME": str(tmp_path), **variables}))
        )


def test_one_view_is_redrawn_below_the_lines_that_last(start):
    terminal = start("--json", silence_s=0.01)
    terminal.await_line("Still waiting for kafka to answer")
    assert "kafka starting" in terminal.screen
    assert json.loads(terminal.finish(b"\n"))["ok"]
    # The heartbeat may speak before the view begins and after it ends.
    assert [line for line in terminal.screen if line != "Still working"] == [
        *(line for line in PLAIN if line not in ("kafka is ready", "Verifying")),
        "Downloads 1.0 of 4.0 MB",
        "Servers 1 ready",
        "kafka ready",
        "Jobs 1 done",
        "[/red]:smile: done",
        "Finished",
    ]


@pytest.mark.parametrize(
    ("exit_code", "last"), [(3, ["error: kafka has died.", "Read its log."]), (130, ["Interrupted."])]
)
def test_an_error_or_ctrl_c_leaves_the_last_state_and_the_cursor(start, exit_code, last):
    terminal = start()
    terminal.await_line("kafka starting")
    assert terminal.written.rfind(b"\x1b[?25h") > terminal.written.rfind(b"\x1b[?25l")
    if exit_code == 130:
        terminal.process.send_signal(signal.SIGINT)
    terminal.finish(b"fail\n" if exit_code == 3 else b"")
    assert terminal.process.returncode == exit_code
    assert terminal.screen[3:] == [
        "kafka starting",
        "Jobs 1 waiting",
        "[/red]:smile: waiting",
        "Did not finish",
        *last,
    ]


@pytest.mark.parametrize(
    ("variables", "flags", "verdict"),
    [
        ({"CI": "true"}, [], "ok    pipeline  2 checks: a, b\n"),
        (
            {"TERM": "dumb"},
            ["--verbose"],
            "ok    pipeline.a  is up to date\nok    pipeline.b  is up to date\n",
        ),
    ],
)
def test_ci_and_a_dumb_terminal_get_plain_lines_and_either_verdict(start, variables, flags, verdict):
    terminal = start(*flags, **variables)
    assert verdict in terminal.finish(b"\n")
    assert [line for line in terminal.screen if not line.startswith("Downloaded")] == PLAIN
    assert not re.search(rb"\x1b\[[\d?]*[AKl]", terminal.written)
