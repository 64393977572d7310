"""These settings make OpenLineage's Python and Java clients post to one URL, whatever the user has set up.

Both clients rank `openlineage.yml` above their variables, and read only the first such file that they find.
OPENLINEAGE_CONFIG is where they look first, so it must name a file of ours.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

CLIENT_FILE = "openlineage.yml"
_TRANSPORT = "OPENLINEAGE__TRANSPORT"
# Airflow hands its own settings to the client, which ranks them above any file.
AIRFLOW_VARIABLES = tuple(f"AIRFLOW__OPENLINEAGE__{key}" for key in ("TRANSPORT", "CONFIG_", "DISABLED"))


def is_diverting(variable: str) -> bool:
    """Tell whether a variable could send events elsewhere or nowhere, in spite of `client_variables`."""
    return variable.upper().startswith(
        (_TRANSPORT, "OPENLINEAGE_ENDPOINT", "OPENLINEAGE_DISABLED", *AIRFLOW_VARIABLES)
    )


def client_variables(url: str, file: Path | str) -> dict[str, str]:
    """Return the variables that go with a `file` which holds `client_settings`."""
    return {
        "OPENLINEAGE_CONFIG": str(file),
        "OPENLINEAGE_URL": url,
        # The Java client falls back on these if it does not understand the user's part of the file.
        f"{_TRANSPORT}__TYPE": "http",
        f"{_TRANSPORT}__URL": url,
    }


def users_files(environment: Mapping[str, str], folder: Path) -> list[Path]:
    """List the files that a client would look for, in its order."""
    named = [folder / name] if (name := environment.get("OPENLINEAGE_CONFIG")) else []
    home = environment.get("HOME") or os.path.expanduser("~")  # noqa: PTH111
    return [*named, folder / CLIENT_FILE, Path(home, ".openlineage", CLIENT_FILE)]


def client_settings(url: str, files: Iterable[Path] = (), token: str | None = None) -> str:
    """Return the first of `files` that exists, with its transport replaced. The rest shapes the events.

    `token` is for a client that reads no variables, and whose file is private and soon deleted.
    """
    import yaml

    try:
        kept = next((yaml.safe_load(file.read_bytes()) for file in files if file.is_file()), None)
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        # The clients, too, go on without a file that they cannot read.
        kept = None
    auth = {"auth": {"type": "api_key", "apiKey": token}} if token else {}
    settings = (kept if isinstance(kept, dict) else {}) | {"transport": {"type": "http", "url": url, **auth}}
    return yaml.safe_dump(settings, sort_keys=False)
