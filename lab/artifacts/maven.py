"""Maven coordinates, and the repository that the user's own Maven would ask."""

import fnmatch
import os
import re
import shlex
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, urlsplit
from xml.etree import ElementTree

from lab.artifacts.downloads import Repository
from lab.errors import InputError


def repository_path(coordinate: str) -> str:
    """Where `group:artifact:version[:classifier]` is in a repository."""
    group, artifact, version, *classifier = coordinate.split(":")
    return f"{group.replace('.', '/')}/{artifact}/{version}/{'-'.join([artifact, version, *classifier])}.jar"


def user_repository(pinned_maven: Callable[[], Path]) -> Repository:
    """Central, or its mirror in settings.xml, with that file's credentials and proxy."""
    settings = [_parse(path) for path in _settings_files() if path.is_file()]

    def entries(path: str) -> list[dict[str, str]]:
        return [_fields(entry) for each in settings for entry in each.findall(path)]

    mirrors = [each for each in entries("{*}mirrors/{*}mirror") if _mirrors_central(each.get("mirrorOf", ""))]
    # Maven prefers a mirror that names the repository to one that matches it by pattern.
    mirrors.sort(key=lambda mirror: mirror["mirrorOf"] != "central")
    chosen = mirrors[0] if mirrors else {"id": "central", "url": _central_url(pinned_maven())}
    url = chosen.get("url", "")
    server = next(
        (each for each in entries("{*}servers/{*}server") if each.get("id") == chosen.get("id")), {}
    )
    credentials = (server["username"], server.get("password", "")) if "username" in server else None
    return Repository(url, credentials, _proxy(entries("{*}proxies/{*}proxy"), url))


def _settings_files() -> list[Path]:
    user = Path.home() / ".m2" / "settings.xml"
    arguments = shlex.split(os.environ.get("MAVEN_ARGS", ""))
    for flag, value in zip(arguments, [*arguments[1:], ""], strict=False):
        if flag in ("-s", "--settings"):
            user = Path(value)
        elif flag.startswith("--settings="):
            user = Path(flag.partition("=")[2])
    installed = shutil.which("mvn")
    return [user, *([Path(installed).resolve().parent.parent / "conf" / "settings.xml"] if installed else [])]


def _parse(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not valid XML: {error}.", "Mend your Maven settings.") from None


def _fields(entry: ElementTree.Element) -> dict[str, str]:
    def expand(text: str) -> str:
        text = text.replace("${user.home}", str(Path.home()))
        return re.sub(r"\$\{env\.(\w+)\}", lambda match: os.environ.get(match[1], ""), text)

    return {child.tag.rpartition("}")[2]: expand((child.text or "").strip()) for child in entry}


def _mirrors_central(mirror_of: str) -> bool:
    patterns = {pattern.strip() for pattern in mirror_of.split(",")}
    return "!central" not in patterns and bool(patterns & {"central", "*", "external:*"})


def _proxy(proxies: list[dict[str, str]], url: str) -> str | None:
    host = urlsplit(url).hostname or ""
    for proxy in proxies:
        exempt = re.split(r"[|,]", proxy.get("nonProxyHosts", ""))
        if proxy.get("active", "true") != "true" or any(
            fnmatch.fnmatch(host, each.strip()) for each in exempt
        ):
            continue
        user, password = (quote(proxy.get(key, ""), safe="") for key in ("username", "password"))
        return (
            f"http://{f'{user}:{password}@' if user else ''}{proxy.get('host')}:{proxy.get('port', '8080')}"
        )
    return None


def _central_url(maven: Path) -> str:
    """Maven's own default, from its super POM, so that the lab names no host itself."""
    with zipfile.ZipFile(next(maven.rglob("maven-model-builder*.jar"))) as jar:
        super_pom = ElementTree.fromstring(jar.read("org/apache/maven/model/pom-4.0.0.xml"))
    return super_pom.findtext("{*}repositories/{*}repository/{*}url", "")
