"""Fetch what the templates' containers need and build the demo's image: `python -m tools.demo_image`.

`lab fetch --runtime compose` would also make start-up archives, which one run does not repay.
"""

from lab.artifacts.fetching import fetch
from lab.cli.progress import TerminalProgress
from lab.definition.settings import read_settings
from lab.lifecycle.backend import settle_lineage
from lab.lifecycle.choices import StartOptions, choose_state
from lab.lifecycle.session import DEMO, load_lab, runtime_of, stack_of
from lab.preparing.scaffold import TEMPLATE_FOLDERS


def main() -> None:
    settings, progress = read_settings(), TerminalProgress()
    for file in (DEMO, TEMPLATE_FOLDERS["cdc"] / "lab.yaml"):
        lab = load_lab(file)
        state = choose_state(settings, StartOptions("compose"), None, lab)
        state = settle_lineage(settings, state, progress, may_fall_back=True)
        stack = stack_of(lab, settings, state)
        runtime = runtime_of(settings, state, stack)
        fetch(runtime.cache, stack.artifacts, progress)
        if file == DEMO:
            runtime.prepare(progress)


if __name__ == "__main__":
    main()
