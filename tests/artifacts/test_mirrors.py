import codecs
import shutil
import ssl
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from lab.artifacts import conda, maven, pypi
from lab.artifacts.fetching import fetch
from lab.artifacts.inputs import needs_network
from lab.artifacts.pins import ProgramPin
from lab.artifacts.recipes import Program
from lab.artifacts.trust import java_trust_store
from lab.core.errors import InputError, LabError, ServiceError
from lab.core.progress import Progress
from tests.artifacts.machine import mirrors, write_maven_settings
from tests.artifacts.servers import Server, basic, publish_program, zipped

OPENSSL = shutil.which("openssl")
SECRET = "s3cr3t"


def get(cache, name):
    fetch(cache, [name], Progress())
    return cache.path(name)


def chosen_repository():
    pom = (
        "<project><repositories><repository><url>file:///default</url></repository></repositories></project>"
    )
    Path("maven-model-builder.jar").write_bytes(zipped({"org/apache/maven/model/pom-4.0.0.xml": pom}))
    return maven.user_repository(Path.cwd)


def credentials(password):
    login = f"<username>me</username><password>{password}</password>"
    return f"<servers><server><id>own</id>{login}</server></servers>"


def proxies(port, more=""):
    return f"<proxies><proxy><host>127.0.0.1</host><port>{port}</port>{more}</proxy></proxies>"


def profile(active):
    return (
        "<profiles><profile><id>work</id><repositories><repository><id>central</id><url>file:///profile</url>"
        "</repository></repositories></profile></profiles>"
        f"<activeProfiles><activeProfile>{active}</activeProfile></activeProfiles>"
    )


def use_everywhere(url):
    write_maven_settings(mirrors(("*", f"{url}/maven")))
    Path("condarc").write_text(f"mirrored_channels: {{conda-forge: ['{url}/conda-forge']}}")
    Path("pip.conf").write_text(f"[install]\nindex-url = {url}/simple\n")


def with_unlocked_program(machine):
    publish_program(machine.server, "unlocked", machine.cache.platform.conda)
    return replace(
        machine.cache, recipes={**machine.cache.recipes, "unlocked": Program(ProgramPin("unlocked"))}
    )


@pytest.mark.parametrize(
    ("settings", "url"),
    [
        ("", "file:///default"),
        (mirrors(("*", "file:///all"), ("central", "file:///named")), "file:///named"),
        (mirrors(("other, external:*", "file:///external")), "file:///external"),
        (mirrors(("*,!central", "file:///no"), ("external:http:*", "file:///no")), "file:///default"),
        (profile("work"), "file:///profile"),
        (profile("other"), "file:///default"),
        (profile("work") + mirrors(("*", "file:///all")), "file:///all"),
    ],
)
def test_the_repository_is_the_one_that_maven_would_ask(server, settings, url):
    write_maven_settings(settings)
    assert chosen_repository().url == url


def test_maven_args_name_other_settings(server, monkeypatch):
    write_maven_settings(mirrors(("*", "file:///named"))).rename("my settings.xml")
    monkeypatch.setenv("MAVEN_ARGS", "-B -s 'my settings.xml'")
    assert chosen_repository().url == "file:///named"
    monkeypatch.setenv("MAVEN_ARGS", "--settings=absent.xml")
    with pytest.raises(InputError, match=r"absent\.xml"):
        chosen_repository()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("<mirrors>", "not valid XML"),
        (mirrors(("*", "")), "has no URL"),
        (mirrors(("*", "file:///all")) + credentials("{" + "Ab1/" * 11 + "}"), "is encrypted"),
    ],
)
def test_maven_settings_that_cannot_be_used_are_named(server, settings, cause):
    write_maven_settings(settings)
    with pytest.raises(InputError, match=cause):
        chosen_repository()


def test_maven_credentials_come_from_the_settings_and_the_environment(machine, monkeypatch):
    monkeypatch.setenv("MIRROR_PASSWORD", "p@ss/word")
    machine.server.authorization = basic("me", "p@ss/word")
    write_maven_settings(
        mirrors(("*", f"{machine.server.url}/maven")) + credentials("${env.MIRROR_PASSWORD}")
    )
    assert (get(machine.cache, "kafka") / "jars" / "small-1.jar").exists()


@pytest.mark.parametrize("name", ["kafka", "jdk", "spark"])
@pytest.mark.parametrize("way", ["settings", "variable"])
def test_downloads_go_through_the_proxy(machine, monkeypatch, name, way):
    get(machine.cache, "python")
    proxy, empty = machine.server, Server()
    use_everywhere(empty.url)
    url = proxy.url.replace("//", "//me:p%40ss@")
    if way == "variable":
        monkeypatch.setenv("HTTP_PROXY", url)
    else:
        login = "<username>me</username><password>p@ss</password>"
        write_maven_settings(mirrors(("*", f"{empty.url}/maven")) + proxies(proxy.server_port, login))
        for file, line in (("condarc", f"proxy_servers: {{http: '{url}'}}"), ("pip.conf", f"proxy = {url}")):
            Path(file).write_text(f"{Path(file).read_text()}\n{line}\n")
    try:
        get(machine.cache, name)
    finally:
        empty.stop()
    assert empty.requests == []
    assert proxy.headers[-1]["Proxy-Authorization"] == basic("me", "p@ss")


@pytest.mark.parametrize(
    "exemption",
    ["<nonProxyHosts>a|127.*</nonProxyHosts>", "<active>false</active>", "<protocol>https</protocol>"],
)
def test_a_maven_proxy_that_does_not_apply(server, exemption):
    write_maven_settings(mirrors(("*", server.url)) + proxies(server.server_port, exemption))
    assert chosen_repository().proxy is None


@pytest.mark.parametrize(
    "settings",
    [
        "channel_alias: file:///mirror/",
        "channels:\ncustom_channels: {conda-forge: 'file:///mirror'}",
        "channels: [defaults, 'file:///${PLACE}/conda-forge']",
        "\ufeffchannel_alias: file:///mirror\r\nssl_verify: false\r\n",
    ],
)
def test_the_ways_to_name_a_conda_mirror(server, monkeypatch, settings):
    monkeypatch.setenv("PLACE", "mirror")
    Path("condarc").write_text(settings, "utf-8")
    assert conda.user_channel().url == "file:///mirror/conda-forge"


@pytest.mark.parametrize(
    ("file", "content", "name"),
    [
        ("condarc", f"channel_alias: [{SECRET}", "jdk"),
        ("condarc", f"custom_channels: [{SECRET}]", "jdk"),
        ("condarc", f"- {SECRET}", "jdk"),
        ("pip.conf", f"index-url = {SECRET}", "spark"),
    ],
)
def test_broken_settings_are_named_but_not_quoted(machine, file, content, name):
    Path(file).write_text(content)
    with pytest.raises(InputError, match=file) as raised:
        get(machine.cache, name)
    assert SECRET not in str(raised.value)


def test_pips_variables_beat_its_file_and_uvs_beat_both(server, monkeypatch, tmp_path):
    Path("pip.conf").write_bytes(codecs.BOM_UTF8 + b"[install]\r\nindex_url = file:///file\r\n")
    assert pypi.uv_environment(tmp_path)["UV_DEFAULT_INDEX"] == "file:///file"
    for variable in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX"):
        monkeypatch.setenv(variable, f"file:///{variable}")
        assert pypi.uv_environment(tmp_path)["UV_DEFAULT_INDEX"] == f"file:///{variable}"


def test_python_packages_are_checked_and_their_installer_leaves_no_cache(machine):
    files, wheel = machine.server.files, "simple/tiny/tiny-1-py3-none-any.whl"
    assert (get(machine.cache, "spark") / "tiny.py").read_text() == "ANSWER = 42\n"
    assert list(machine.cache.folder("uv").iterdir()) == []
    files[wheel] = files[wheel].replace(b"\x00\x00!\x00", b"\x00\x00\x22\x00")
    with pytest.raises(ServiceError, match="Hash mismatch"):
        get(machine.cache, "flink")


def test_a_program_without_a_lock_is_solved_once(machine):
    cache = with_unlocked_program(machine)
    assert needs_network(cache, "unlocked")
    shutil.rmtree(get(cache, "unlocked"))
    machine.server.stop()
    assert not needs_network(cache, "unlocked")
    assert (get(cache, "unlocked") / "prefix.txt").read_text() == str(cache.path("unlocked"))


@pytest.mark.parametrize("name", ["kafka", "jdk", "unlocked", "spark"])
def test_no_message_shows_a_password(machine, name):
    cache = with_unlocked_program(machine)
    get(cache, "python")
    use_everywhere(machine.server.url.replace("//", f"//me:{SECRET}@") + f"/t/{SECRET}")
    machine.server.authorization = "something else"
    with pytest.raises(LabError) as raised:
        get(cache, name)
    assert SECRET not in str(raised.value)


def test_a_password_that_breaks_its_url_is_not_shown_either(machine):
    use_everywhere(machine.server.url.replace("//", f"//127.0.0.1:{SECRET}/{SECRET}@"))
    with pytest.raises(ServiceError, match="percent-encoded") as raised:
        get(machine.cache, "kafka")
    assert SECRET not in str(raised.value)


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    """A folder with ca.pem, and server.pem and server.key for loopback."""
    if not OPENSSL:
        pytest.skip("openssl is needed to make certificates")
    folder = tmp_path_factory.mktemp("authority")
    (folder / "server.ext").write_text(
        "subjectAltName=IP:127.0.0.1\nextendedKeyUsage=serverAuth\nauthorityKeyIdentifier=keyid\n"
    )
    request = "req -newkey rsa:2048 -nodes"
    for command in (
        f"{request} -x509 -subj /CN=ca -addext keyUsage=keyCertSign -keyout ca.key -out ca.pem",
        f"{request} -subj /CN=server -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile server.ext -out server.pem",
    ):
        subprocess.run([OPENSSL, *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture
def private_mirror(machine, authority):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority / "server.pem", authority / "server.key")
    mirror = Server(context)
    mirror.files = machine.server.files
    use_everywhere(mirror.url)
    yield mirror
    mirror.stop()


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "PIP_CERT"])
def test_a_private_ca_is_trusted_once_it_is_named(machine, private_mirror, authority, monkeypatch, variable):
    import certifi

    monkeypatch.setenv("SSL_CERT_FILE", certifi.where())
    with pytest.raises(ServiceError, match=r"(?i)certificate"):
        get(machine.cache, "kafka")
    monkeypatch.setenv(variable, str(authority / "ca.pem"))
    fetch(machine.cache, ["kafka", "spark"], Progress())
    assert {path.split("/")[0] for path in private_mirror.requests} == {"maven", "conda-forge", "simple"}
    assert ssl.PEM_cert_to_DER_cert((authority / "ca.pem").read_text()) in java_trust_store()


def test_a_private_ca_in_condas_and_pips_settings(machine, private_mirror, authority):
    for file, key in (("condarc", "ssl_verify:"), ("pip.conf", "cert =")):
        Path(file).write_text(f"{Path(file).read_text()}\n{key} {authority / 'ca.pem'}\n")
    assert (get(machine.cache, "spark") / "tiny.py").exists()


def test_a_ca_bundle_without_certificates_is_named(machine, monkeypatch):
    monkeypatch.setenv("CURL_CA_BUNDLE", "lab.yaml")
    with pytest.raises(InputError, match=r"lab\.yaml is named as a CA bundle"):
        get(machine.cache, "kafka")
