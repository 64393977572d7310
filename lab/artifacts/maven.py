"""This module reads Maven coordinates, and finds the repository that the user's own Maven would ask."""

import fnmatch
import os
import re
import shlex
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree

from lab.artifacts.repository import Repository
from lab.core.errors import InputError

_MEND = "Mend your Maven settings."


def repository_path(coordinate: str) -> str:
    """Return the path of `group:artifact:version[:classifier][@extension]` in a repository."""
    coordinate, _, extension = coordinate.partition("@")
    group, artifact, version, *classifier = coordinate.split(":")
    name = "-".join([artifact, version, *classifier])
    return f"{group.replace('.', '/')}/{artifact}/{version}/{name}.{extension or 'jar'}"


def user_repository(pinned_maven: Callable[[], Path]) -> Repository:
    """Return Central, or its mirror in settings.xml, with that file's credentials and proxy."""
    settings = [_parse(path) for path in _settings_files() if path.is_file()]

    def entries(path: str) -> list[dict[str, str]]:
        return [_fields(entry) for each in settings for entry in each.findall(path)]

    mirrors = [each for each in entries("{*}mirrors/{*}mirror") if _mirrors_central(each.get("mirrorOf", ""))]
    # Maven prefers a mirror that names the repository to one that matches it by pattern.
    mirrors.sort(key=lambda mirror: mirror["mirrorOf"] != "central")
    chosen = next(iter([*mirrors, *_redefinitions(settings)]), None)
    chosen = chosen or {"id": "central", "url": _central_url(pinned_maven())}
    name, url = chosen.get("id"), chosen.get("url")
    if not url:
        raise InputError(f"The repository {name} in settings.xml has no URL.", _MEND)
    server = next((each for each in entries("{*}servers/{*}server") if each.get("id") == name), {})
    if re.fullmatch(r"\{[A-Za-z0-9+/=]{24,}\}", server.get("password", "")):
        raise InputError(
            f"The password for {name} in settings.xml is encrypted, which only Maven itself can undo.",
            "Write it as ${env.NAME}, and set that variable.",
        )
    credentials = (server["username"], server.get("password", "")) if "username" in server else None
    return Repository(url, credentials, _proxy(entries("{*}proxies/{*}proxy"), url))


def user_arguments() -> list[str]:
    try:
        return shlex.split(os.environ.get("MAVEN_ARGS", ""))
    except ValueError as error:
        raise InputError(f"MAVEN_ARGS cannot be read: {error}.", _MEND) from None


def _redefinitions(settings: list[ElementTree.Element]) -> list[dict[str, str]]:
    """Find repositories that an active profile names `central`, as repository managers advise."""
    active = {
        (name.text or "").strip() for each in settings for name in each.findall("{*}activeProfiles/{*}*")
    }
    return [
        fields
        for each in settings
        for profile in each.findall("{*}profiles/{*}profile")
        if _fields(profile).get("id") in active
        or profile.findtext("{*}activation/{*}activeByDefault", "").strip() == "true"
        for fields in map(_fields, profile.findall("{*}repositories/{*}repository"))
        if fields.get("id") == "central"
    ]


def _settings_files() -> list[Path]:
    named = None
    arguments = user_arguments()
    for flag, value in zip(arguments, [*arguments[1:], ""], strict=False):
        if flag in ("-s", "--settings"):
            named = Path(value)
        elif flag.startswith("--settings="):
            named = Path(flag.partition("=")[2])
    if named and not named.is_file():
        raise InputError(f"MAVEN_ARGS names the settings {named}, which is no file.", _MEND)
    user = named or Path.home() / ".m2" / "settings.xml"
    installed = shutil.which("mvn")
    return [user, *([Path(installed).resolve().parent.parent / "conf" / "settings.xml"] if installed else [])]


def _parse(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}.", _MEND) from None


def _fields(entry: ElementTree.Element) -> dict[str, str]:
    def expand(text: str) -> str:
        text = text.replace("${user.home}", str(Path.home()))
        return re.sub(r"\$\{env\.(\w+)\}", lambda match: os.environ.get(match[1], ""), text)

    return {child.tag.rpartition("}")[2]: expand((child.text or "").strip()) for child in entry}


def _mirrors_central(mirror_of: str) -> bool:
    patterns = {pattern.strip() for pattern in mirror_of.split(",")}
    return "!central" not in patterns and bool(patterns & {"central", "*", "external:*"})


def _proxy(proxies: list[dict[str, str]], url: str) -> str | None:
    scheme, _, rest = url.partition("://")
    host = re.split("[:/]", rest.rpartition("@")[2])[0].lower()
    # As in Maven, a proxy for http serves https too, unless that has one of its own.
    for proxy in [
        each for kind in (scheme, "http") for each in proxies if each.get("protocol", "http") == kind
    ]:
        exempt = re.split(r"[|,]", proxy.get("nonProxyHosts", ""))
        if proxy.get("active", "true") != "true" or any(
            fnmatch.fnmatch(host, each.strip().lower()) for each in exempt
        ):
            continue
        user, password = (quote(proxy.get(key, ""), safe="") for key in ("username", "password"))
        return (
            f"http://{f'{user}:{password}@' if user else ''}{proxy.get('host')}:{proxy.get('port', '8080')}"
        )
    return None


def _central_url(maven: Path) -> str:
    """Read Maven's own default from its super POM, so that the lab names no host itself."""
    with zipfile.ZipFile(next(maven.rglob("maven-model-builder*.jar"))) as jar:
        super_pom = ElementTree.fromstring(jar.read("org/apache/maven/model/pom-4.0.0.xml"))
    return super_pom.findtext("{*}repositories/{*}repository/{*}url", "")
