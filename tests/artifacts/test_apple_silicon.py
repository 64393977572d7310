from lab.artifacts.pins import requirements_lock
from lab.artifacts.platforms import LINUX_X86_64, MACOS_ARM
from lab.artifacts.pypi import requirements_by_platform


def test_beam_alone_comes_from_its_linux_wheel_with_all_its_hashes():
    lock = requirements_lock("flink").read_text()
    parts = requirements_by_platform(lock, MACOS_ARM)
    (beam,) = [line for line in parts[LINUX_X86_64].splitlines() if "--hash" not in line]
    assert beam.startswith("apache-beam==")
    assert not parts[LINUX_X86_64].rstrip().endswith("\\")
    assert "apache-beam" not in parts[MACOS_ARM]
    assert sorted("".join(parts.values()).splitlines()) == sorted(lock.splitlines())


def test_other_locks_and_platforms_are_installed_whole():
    for name, platform in (("flink", LINUX_X86_64), ("spark", MACOS_ARM)):
        lock = requirements_lock(name).read_text()
        assert requirements_by_platform(lock, platform) == {platform: lock}
