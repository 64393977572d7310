"""This module defines `lab fetch`."""

from dataclasses import replace
from pathlib import Path

import click

from lab.cli.options import start_options
from lab.cli.output import say
from lab.cli.overwriting import protect_sources
from lab.cli.progress import TerminalProgress
from lab.components import BACKEND
from lab.core.errors import ServiceError
from lab.definition.settings import read_settings
from lab.lifecycle.choices import StartOptions
from lab.preparing.downloads import export_cache, fetch_ahead, import_cache


@click.command()
@start_options
@click.option(
    "--export",
    "target",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the downloads to this file, for machines without a network.",
)
@click.option(
    "--import",
    "source",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Take the downloads from an exported file, and use no network.",
)
@click.option(
    f"--{BACKEND.name}-ui",
    "with_ui",
    is_flag=True,
    help="Also get Marquez's web UI from its image's registry.",
)
def fetch(options: StartOptions, target: Path | None, source: Path | None, with_ui: bool) -> None:
    """Download everything that the lab needs, and start nothing."""
    if target and source:
        raise click.UsageError("--export and --import exclude each other.")
    settings = read_settings()
    if target:
        protect_sources(target, (), options.file, Path("lab.yaml"), settings.backend_jar)
    with TerminalProgress().live() as progress:
        if with_ui and not source:
            # The download itself, since only that can be exported.
            BACKEND.ui_files(replace(settings, backend_ui_folder=None) if target else settings, progress)
        if target:
            export_cache(settings, options, target, progress)
        elif source:
            import_cache(settings, options, source, progress)
        else:
            fetch_ahead(settings, options, progress)
    if source and with_ui and not BACKEND.cached_ui(settings):
        raise ServiceError(
            f"{source} is imported, but holds no UI of {BACKEND.title}.",
            f"Export it with --{BACKEND.name}-ui.",
        )
    if target:
        size = f"{target.stat().st_size // 1_000_000:,} MB"
        say(f"Wrote {target} ({size}). Take it in elsewhere with `lab fetch --import`.")
    else:
        say(f"Everything is in {settings.cache}.")
