"""Fetch what the demo's containers need and build their image: `python -m tools.demo_image`.

`lab fetch --runtime compose` would also make start-up archives, which one run does not repay.
"""

from lab.artifacts.fetching import fetch
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle.backend import settle_lineage
from lab.lifecycle.choices import StartOptions, choose_state
from lab.lifecycle.session import DEMO, load_lab, runtime_of, stack_of


def main() -> None:
    settings, progress, lab = read_settings(), TerminalProgress(), load_lab(DEMO)
    state = choose_state(settings, StartOptions("compose"), None, lab)
    state = settle_lineage(settings, state, progress, may_fall_back=True)
    stack = stack_of(lab, settings, state)
    runtime = runtime_of(settings, state, stack)
    fetch(runtime.cache, stack.artifacts, progress)
    runtime.prepare(progress)


if __name__ == "__main__":
    main()
