"""When the lab runs as root, servers that refuse to do so get a place of their own.

They run as `nobody`, who often cannot enter root's home or cache. So each gets a folder under /var/tmp
for its programs, settings and data. The lab's home links to it, and a purge removes it.
"""

import os
import shutil
import tempfile
from pathlib import Path

from lab.core.errors import ServiceError

_LASTING_TEMPORARY_FOLDER = "/var/tmp"


def account(server: str) -> tuple[int, int] | None:
    """Return the user and group to run as, if the lab runs as root."""
    if os.geteuid() != 0:
        return None
    import pwd

    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise ServiceError(
            f"{server} refuses to run as root, and there is no user `nobody` to run it as.",
            "Run the lab as an ordinary user, or with --lineage journal.",
        ) from None
    return nobody.pw_uid, nobody.pw_gid


def linked_folder(link: Path) -> Path:
    """Return the folder that `link` points to, made if need be."""
    if not _is_ours(link):
        folder = Path(tempfile.mkdtemp(prefix="lineage-lab-", dir=_LASTING_TEMPORARY_FOLDER))
        folder.chmod(0o755)
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(folder)
    return link.readlink()


def remove_linked_folder(link: Path) -> None:
    if _is_ours(link):
        shutil.rmtree(link.readlink())
    link.unlink(missing_ok=True)


def _is_ours(link: Path) -> bool:
    # After a clean-up of /var/tmp, anyone could have made a folder of the same name.
    if not link.is_symlink():
        return False
    target = link.readlink()
    return target.is_dir() and not target.is_symlink() and target.stat().st_uid == os.geteuid()
