"""This module checks what the machine must have before anything starts."""

import os
import shutil
import sys
import tempfile
from collections.abc import Collection
from pathlib import Path

import psutil

from lab.components import COMPONENTS
from lab.core.checks import Check
from lab.core.errors import ServiceError
from lab.definition.settings import Settings
from lab.runtimes.stack import Stack

_MIB = 1 << 20
_HOME_MIB = 500
# What macOS and the programs in use need, beyond the memory that is wired.
_MACOS_RESERVE_MIB = 1024
_SKIP_MEMORY_CHECK = "LAB_SKIP_MEMORY_CHECK"
# At the peak of installing, roughly. Any other artifact is small.
_ARTIFACT_MIB = {"jdk": 900, "python": 300} | dict(
    size for each in COMPONENTS for size in each.artifact_sizes_mib
)
_OTHER_ARTIFACT_MIB = 80


def available_memory_mib(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Return what this machine has free, or this container if it has less."""
    memory = psutil.virtual_memory()
    available = memory.available
    if sys.platform == "darwin":
        # macOS keeps its memory full, and compresses other programs' pages on demand. psutil counts none.
        available = max(available, memory.total - memory.wired - _MACOS_RESERVE_MIB * _MIB)
    for limit, usage in (
        ("memory.max", "memory.stat"),
        ("memory/memory.limit_in_bytes", "memory/memory.stat"),
    ):
        try:
            most = int((cgroup / limit).read_text())
            used = dict(line.split() for line in (cgroup / usage).read_text().splitlines())
        except (OSError, ValueError):
            continue
        available = min(available, most - int(used.get("anon") or used.get("total_rss") or 0))
    return max(int(available), 0) // _MIB


def check_memory(needed_mib: int, available_mib: int) -> Check:
    detail = f"{available_mib:,} MiB of memory are free, and the lab needs about {needed_mib:,}"
    if available_mib >= needed_mib:
        return Check("memory", "passed", detail)
    if os.environ.get(_SKIP_MEMORY_CHECK, "0") not in ("", "0"):
        return Check("memory", "skipped", f"{detail}, but {_SKIP_MEMORY_CHECK} is set")
    remedy = "Close other programs, or try --lineage journal, which needs less."
    return Check("memory", "failed", f"{detail}. {remedy} To start anyway, set {_SKIP_MEMORY_CHECK}=1.")


def check_permissions(home: Path) -> list[Check]:
    """Return a failure if a folder there cannot be made private, which a database insists on."""
    existing = next(each for each in (home, *home.parents) if each.exists())
    try:
        with tempfile.TemporaryDirectory(dir=existing) as probe:
            if not Path(probe).stat().st_mode & 0o077:
                return []
    except OSError:
        # The check of the disk names a folder that cannot be written.
        return []
    cause = f"The file system of {home} keeps no permissions, as Windows drives in WSL2 do not"
    return [Check("permissions", "failed", f"{cause}. Set LAB_HOME to a folder elsewhere, such as ~/lab.")]


def check_disk(name: str, variable: str, folder: Path, needed_mib: int) -> Check:
    existing = next(each for each in (folder, *folder.parents) if each.exists())
    if needed_mib and not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        return Check(name, "failed", f"{existing} is not a folder that you can write to. Set {variable}.")
    # A class path is split at colons, and Connect's plugin path and Flink's file lists at commas.
    if {":", ","} & set(str(folder)):
        return Check(name, "failed", f"Java cannot take the colon or comma in {folder}. Set {variable}.")
    free_mib = shutil.disk_usage(existing).free // _MIB
    detail = f"{free_mib:,} MiB of disk are free for {folder}, and the lab needs about {needed_mib:,}"
    if free_mib >= needed_mib:
        return Check(name, "passed", detail)
    return Check(name, "failed", f"{detail}. Free some space, or set {variable}.")


def check_cache(settings: Settings, missing: Collection[str]) -> Check:
    needed_mib = sum(_ARTIFACT_MIB.get(name, _OTHER_ARTIFACT_MIB) for name in missing)
    return check_disk("disk.cache", "LAB_CACHE", settings.cache, needed_mib)


def machine_checks(
    settings: Settings, stack: Stack, *, missing: Collection[str], running: Collection[str], native: bool
) -> list[Check]:
    in_use_mib = sum(service.memory_usual_mib for name, service in stack.services.items() if name in running)
    # Root's database lives outside the home, and a container's in a volume.
    has_database = any(each.refuses_root for each in stack.services.values()) and native and os.getuid() != 0
    return [
        *(check_permissions(settings.home) if has_database else ()),
        check_memory(stack.memory_usual_mib - in_use_mib, available_memory_mib()),
        check_disk("disk.home", "LAB_HOME", settings.home, _HOME_MIB),
        check_cache(settings, missing),
    ]


def require_passed(checks: Collection[Check]) -> None:
    if failed := [check.detail for check in checks if check.status == "failed"]:
        raise ServiceError("\n".join(failed), "Nothing was started. `lab doctor` shows all such checks.")
