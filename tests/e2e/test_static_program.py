"""The self-contained program, alone in an empty root."""
import os
import re
import shutil
import socket
import subprocess

import pytest

from harness import BINARY, PATIENCE, eventually

STATIC = BINARY.parent / "static/poolwatch"
CONFIG = '[metrics]\nlabels = { region = "eu \\"west\\"\\n\\\\" }\n'


@pytest.fixture
def in_empty_root(tmp_path):
    """A wrapper that runs /poolwatch in place of its first argument, with nothing beside it but /proc."""
    shutil.copy(STATIC, tmp_path)
    (tmp_path / "proc").mkdir()
    (tmp_path / "poolwatch.toml").write_text(CONFIG)
    return ["unshare", "--map-root-user", "--mount", "sh", "-c",
            'mount --rbind /proc "$0/proc" && shift && exec unshare --root="$0" /poolwatch "$@"',
            str(tmp_path)]


def test_it_names_the_line_that_blocks_and_answers_its_own_terminal(in_empty_root, start_daemon, park):
    daemon = start_daemon("--min-threads=1", "--max-threads=1", "--state-dir=/state", wrapper=in_empty_root)
    park(daemon, "/work/sleep?ms=60000", 3)
    status = eventually(daemon.status, lambda now: now["verdict"] == "at_max_threads"
                        and (now["culprit"] or {}).get("site"))
    assert status["culprit"]["site"]["file"].endswith(".cpp")
    asked = subprocess.run([*in_empty_root, BINARY, "status", "--url", daemon.admin_url],
                           capture_output=True, text=True, timeout=PATIENCE)
    assert (asked.returncode, asked.stdout.split()[0]) == (1, "at_max_threads"), asked.stderr
    daemon.kill()


def test_its_scrape_is_that_of_the_usual_program(in_empty_root, start_daemon):
    def scrape(daemon):
        assert daemon.get("/work/noop").status == 200
        return eventually(daemon.metrics, lambda now: now.total("poolwatch_lane_run_seconds_count") == 1
                          and now.total("poolwatch_http_requests_total") == 1)

    def shape(metrics):
        return ({(one.name, *((name, float(value) if name == "le" else value)
                              for name, value in one.labels.items())) for one in metrics.samples},
                set(re.findall("^#.*", metrics.text, re.M)))

    flags = ["--names=none", "--min-threads=3"]
    static = scrape(start_daemon(*flags, "--config=/poolwatch.toml", wrapper=in_empty_root))
    assert shape(static) == shape(scrape(start_daemon(*flags, config=CONFIG)))
    assert static.value("poolwatch_min_threads", region='eu "west"\n\\') == 3
    assert static.value("poolwatch_lane_run_seconds_bucket", lane="GET /work/noop", le="+Inf") == 1


@pytest.mark.parametrize("name, is_valid", [("a_1", True), ("1a", False), ("__a", False), ("a-b", False)])
def test_it_checks_a_labels_name(name, is_valid):
    checked = subprocess.run([STATIC, "check-config", f"--labels={name}=x"], capture_output=True, text=True)
    assert (checked.returncode == 0) == is_valid, checked.stderr


@pytest.mark.parametrize("is_abstract", [False, True])
def test_it_tells_systemd_that_it_is_ready(start_daemon, tmp_path, is_abstract):
    name = f"@poolwatch-test-{os.getpid()}" if is_abstract else str(tmp_path / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(re.sub("^@", "\0", name))
        systemd.settimeout(PATIENCE)
        start_daemon(env={"NOTIFY_SOCKET": name},
                     wrapper=["sh", "-c", 'shift && exec "$0" "$@"', str(STATIC)])
        assert systemd.recv(100) == b"READY=1"
