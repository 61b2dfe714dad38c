"""The Debian packages, and their scripts as dpkg runs them in a root of its own."""
import gzip
import os
import re
import subprocess

import pytest

from harness import BINARY, REPOSITORY, eventually, run_poolwatch

UNITS = sorted(path.name for path in REPOSITORY.glob("deploy/systemd/*.service"))
# dpkg insists on finding programs there, and users do not have it in their path.
ENVIRONMENT = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def dpkg(root, *arguments):
    run("dpkg", f"--root={root}", f"--log={root}/dpkg.log", "--force-script-chrootless,not-root,depends",
        *arguments)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BINARY.parent / "CPackConfig.cmake", "-B", folder)
    return {path.name.split("_")[0]: path for path in folder.glob("*deb")}


@pytest.fixture
def root(packages, tmp_path):
    dpkg(tmp_path, "--install", packages["poolwatch"])
    return tmp_path


def test_the_program_names_its_libraries_and_runs_elsewhere(packages, root):
    depends = run("dpkg-deb", "--field", packages["poolwatch"], "Depends")
    for library in "libboost-url", "libprometheus-cpp-core", "libspdlog", "libsystemd0", "libstdc++6":
        assert library in depends
    (unit,) = root.rglob("systemd/system/poolwatch.service")
    settings = re.search(r"ExecStart=/usr/bin/poolwatch serve --config (\S+)", unit.read_text())[1]
    assert "[pool]" in run(root / "usr/bin/poolwatch", "check-config", f"--config=.{settings}", cwd=root)


def test_the_stripped_program_names_its_own_lines_only_with_the_symbols(packages, root, start_daemon, park):
    def blamed_site():
        # Only this process sees the root's /usr/lib/debug in place of the machine's.
        script = ('mount -t overlay -o "lowerdir=$0/usr/lib:/usr/lib" none /usr/lib && shift && '
                  'exec "$0/usr/bin/poolwatch" "$@"')
        wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(root)]
        daemon = start_daemon("--min-threads=1", "--max-threads=1", wrapper=wrapper)
        park(daemon, "/work/sleep?ms=60000", 3)
        site = eventually(lambda: (daemon.status()["culprit"] or {}).get("site"))
        daemon.kill()
        return site

    (root / "usr/lib").mkdir(exist_ok=True)
    assert not blamed_site()["file"]
    dpkg(root, "--install", packages["poolwatch-dbgsym"])
    assert blamed_site()["file"].endswith(".cpp")


def test_the_man_page_and_the_completions_are_the_programs_own(root):
    page = gzip.decompress((root / "usr/share/man/man1/poolwatch.1.gz").read_bytes()).decode()
    assert page == run_poolwatch("--man").stdout
    for shell, path in [("bash", "bash-completion/completions/poolwatch"),
                        ("zsh", "zsh/vendor-completions/_poolwatch"),
                        ("fish", "fish/vendor_completions.d/poolwatch.fish")]:
        assert (root / "usr/share" / path).read_text() == run_poolwatch("completion", shell).stdout


def test_headers_and_libraries_are_in_the_development_package_alone(packages):
    program = run("dpkg-deb", "--contents", packages["poolwatch"])
    development = run("dpkg-deb", "--contents", packages["libpoolwatch-dev"])
    for name in "include/poolwatch/server.hpp", "libpoolwatch_pool.a", "poolwatch-config.cmake":
        assert name in development and name not in program
    assert "usr/bin" not in development


def test_removing_keeps_what_the_user_made_and_purging_leaves_nothing(packages, root):
    assert list(root.glob("etc/systemd/system/*/*")) == []
    run("systemctl", f"--root={root}", "enable", *UNITS)
    config = root / "etc/poolwatch/poolwatch.toml"
    config.write_text("pool.min_threads = 7")
    recordings = [root / "var/lib/private" / unit.removesuffix(".service") for unit in UNITS]
    for folder in recordings:
        folder.mkdir(parents=True)

    dpkg(root, "--remove", "poolwatch")
    dpkg(root, "--install", packages["poolwatch"])
    assert config.read_text() == "pool.min_threads = 7"
    assert sorted(link.name for link in root.glob("etc/systemd/system/*/*")) == UNITS
    assert all(folder.exists() for folder in recordings)

    dpkg(root, "--purge", "poolwatch")
    assert list(root.rglob("*poolwatch*")) == []


def test_every_file_that_names_the_version_names_this_one():
    version = run_poolwatch("--version").stdout.split()[1]
    assert (REPOSITORY / "deploy/package/debian/changelog").read_text().startswith(f"poolwatch ({version})")
    files = [*REPOSITORY.glob("deploy/container/*"), *REPOSITORY.glob("deploy/kubernetes/**/*.yaml"),
             *REPOSITORY.glob("docs/*.md")]
    text = "".join(path.read_text() for path in files)
    assert set(re.findall(r"(?:poolwatch[:_]|-dev_|newTag: )(\d+\.\d+\.\d+)", text)) == {version}
