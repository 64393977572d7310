"""A bundle carries downloads to another machine. It is a plain tar whose first member lists the rest.

Members are named as in the cache (`downloads/…`, `answers/…`). Python packages travel installed, as
`packages/ARTIFACT.zip`, since building those that have no wheel would need the network.
"""

import msgspec

FORMAT = "lineage-lab-downloads"
VERSION = 1
MANIFEST = "manifest.json"
PACKAGES = "packages"


class Heading(msgspec.Struct, frozen=True):
    """The manifest of every version of the format has these keys."""

    format: str
    version: int


class Entry(msgspec.Struct, frozen=True):
    size: int
    sha256: str


class Manifest(Heading, frozen=True):
    platform: str
    files: dict[str, Entry]
