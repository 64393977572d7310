"""As a plain script would: the same servers side by side, the jobs one after another, then the checks."""

import sys

from lab.cli.progress import TerminalProgress
from lab.core.progress import Progress
from lab.definition.settings import read_settings
from lab.lifecycle.choices import StartOptions, choose_lab
from lab.lifecycle.pipelines import produce_more, run_pipelines
from lab.lifecycle.up import up
from lab.lifecycle.verify import verify_running


def run_baseline(orders: int) -> None:
    settings, progress, start_options = read_settings(), TerminalProgress(), StartOptions("native")
    up(settings, start_options, [], progress, run=False)
    produce_more(settings, ["--orders", str(orders)], progress)
    lab = choose_lab(start_options, None)
    for name in lab.in_order(lab.file.pipelines.keys() - {lab.file.producer}):
        run_pipelines(settings, [name], progress)
    progress.say("Verifying")
    sys.exit(not verify_running(None, Progress()).ok)


if __name__ == "__main__":
    run_baseline(int(sys.argv[1]))
