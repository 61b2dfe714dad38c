"""Who may read and who may write, as docs/security.md gives it."""
import gzip
import re
import signal
from pathlib import Path

import pytest

from harness import REPOSITORY, eventually, request, run_poolwatch
from harness.nginx import nginx
from harness.tls import Authority, basic, htpasswd
from harness.wire import Wire, raw_request

TOKEN = "0perat0rs-t0ken"
READER = basic("reader", "hunter2")
OPERATOR = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def users(tmp_path):
    (tmp_path / "users").write_text(htpasswd("reader", "hunter2") + "\n")
    return tmp_path / "users"


@pytest.fixture
def token_file(tmp_path):
    (tmp_path / "token").write_text(TOKEN + "\n")
    return tmp_path / "token"


def put(port, headers, prefix="", **options):
    return request(port, f"{prefix}/api/limits", "PUT", '{"max_threads": 77}',
                   {"Content-Type": "application/json", **headers}, **options)


def test_a_password_guards_all_but_the_probes(start_daemon, users):
    daemon = start_daemon(f"--admin-users={users}", "--log-level=debug")
    assert [daemon.admin(path).status for path in ("/healthz", "/readyz")] == [200, 200]
    for path in "/", "/assets/main.js", "/metrics", "/api/status", "/api/sources", "/%6Detrics":
        assert daemon.admin(path, headers=READER).status == 200
        assert daemon.admin(path).headers["WWW-Authenticate"].startswith("Basic ")
    for path in "/nowhere", "/healthz/../metrics", "/metrics?/healthz":
        assert daemon.admin(path).status == 401
    for wrong in (basic("reader", "hunter3"), basic("reader", ""), basic("other", "hunter2"),
                  basic("reader", "hunter2\0x"), {"Authorization": "Basic !"}, {"Authorization": "Bearer "}):
        assert daemon.admin("/metrics", headers=wrong).status == 401
    refusal = put(daemon.admin_port, READER)
    assert refusal.status == 403 and "needs a token" in refusal.json()["error"]
    assert "hunter" not in daemon.log()


def test_files_as_editors_save_them_work(start_daemon, users, token_file):
    lines = ["# The team", "", f" {htpasswd('zoë', 'pä:ss word')} ",
             htpasswd("reader", "hunter2") + ":on call",
             htpasswd("go", "lang").replace("$2y$", "$2a$"), htpasswd("python", "ic").replace("$2y$", "$2b$")]
    users.write_text("\ufeff" + "\r\n".join(lines))
    token_file.write_text(f"\ufeff{TOKEN} \r\n\r\n")
    daemon = start_daemon(f"--admin-users={users}", f"--admin-token-file={token_file}")
    for login in READER, basic("zoë", "pä:ss word"), basic("go", "lang"), basic("python", "ic"), OPERATOR:
        assert daemon.admin("/api/status", headers=login).status == 200


def test_a_bad_file_is_named_and_not_shown(tmp_path):
    good = htpasswd("reader", "hunter2")
    for flag, content, words in [
        ("users", f"{good}\nann:hunter2".encode(), "secret:2: this is not a user's name, a colon and"),
        ("users", htpasswd("ann", "hunter2", "-m").encode(), "htpasswd -B"),
        ("users", good[:-1].encode(), "secret:1: "),
        ("users", f"{good}\n{good}".encode(), "secret:2: an earlier line has the same user"),
        ("users", good.encode("utf-16"), "UTF-16"),
        ("users", b"# Nobody yet\n", "it has no user"),
        ("token-file", b"\n", "the token alone"),
        ("token-file", b"hunter2\nhunter3\n", "the token alone"),
    ]:
        (tmp_path / "secret").write_bytes(content)
        result = run_poolwatch("check-config", f"--admin-{flag}={tmp_path}/secret")
        assert result.returncode == 2 and words in result.stderr, result.stderr
        assert not re.search(r"hunter|\$2y|\$apr", result.stdout + result.stderr)


def test_sighup_revokes_a_password_and_a_token_and_a_bad_file_opens_nothing(start_daemon, users, token_file):
    daemon = start_daemon(f"--admin-users={users}", f"--admin-token-file={token_file}")

    def statuses():
        logins = {}, READER, basic("reader", "new"), OPERATOR
        return [daemon.admin("/api/sources", headers=login).status for login in logins]

    assert statuses() == [401, 200, 401, 200]
    users.write_text("")
    token_file.write_text("another")
    daemon.send_signal(signal.SIGHUP)
    eventually(daemon.log, lambda log: "it has no user" in log)
    assert statuses() == [401, 200, 401, 401]

    users.write_text(htpasswd("reader", "new"))
    daemon.send_signal(signal.SIGHUP)
    eventually(statuses, lambda now: now == [401, 401, 200, 401])


def test_wrong_passwords_do_not_delay_a_scrape(start_daemon, users, cleanup):
    # At cost 31, one check takes days.
    users.write_text(users.read_text() + htpasswd("slow", "x").replace("$05$", "$31$"))
    daemon = start_daemon(f"--admin-users={users}")
    assert daemon.admin("/metrics", headers=READER).status == 200
    for attempt in range(200):
        login = basic("slow" if attempt == 0 else "reader", f"wrong{attempt}")["Authorization"]
        wire = cleanup.enter_context(Wire(daemon.admin_port))
        wire.send(raw_request("/metrics", f"Authorization: {login}"))
    assert daemon.admin("/metrics", headers=READER).status == 200
    assert daemon.admin("/healthz").status == 200
    assert daemon.stop() == 0


def test_metrics_and_the_page_are_gzipped_on_request(start_daemon):
    daemon = start_daemon()
    for path, mark in ("/metrics", b"poolwatch_threads"), ("/", b"<html"):
        packed = daemon.admin(path, headers={"Accept-Encoding": "br, gzip"})
        assert packed.headers["Content-Encoding"] == "gzip" and packed.headers["Vary"] == "Accept-Encoding"
        assert mark in gzip.decompress(packed.body)
        assert mark in daemon.admin(path, headers={"Accept-Encoding": "gzip;q=0"}).body


def test_prometheus_scrapes_over_tls_with_a_password(start_daemon, start_prometheus, users, tmp_path):
    authority = Authority(tmp_path)
    daemon = start_daemon(*authority.issue("daemon").flags("admin-"), f"--admin-users={users}",
                          "--min-threads=3", tls=authority.client())
    prometheus = start_prometheus([daemon.admin_address], scrape={
        "scheme": "https", "tls_config": {"ca_file": str(authority.cert)},
        "basic_auth": {"username": "reader", "password": "hunter2"}})
    assert [sample.value for sample in prometheus.query("poolwatch_min_threads")] == [3]


def test_behind_a_default_proxy_only_the_token_writes(start_daemon, cleanup, tmp_path):
    tokenless, guarded = start_daemon(), start_daemon(f"--admin-token={TOKEN}")
    port = cleanup.enter_context(nginx(tmp_path, f"""
        location /a/ {{ proxy_pass {tokenless.admin_url}/; }}
        location /b/ {{ proxy_pass {guarded.admin_url}/; }}"""))
    assert request(port, "/a/api/status").json()["limits"]["token_required"]
    refusal = put(port, {}, "/a")
    assert refusal.status == 403 and "through a proxy" in refusal.json()["error"]
    assert put(tokenless.admin_port, {}).status == 200

    from_the_page = {"Host": "ops.example", "Origin": "http://ops.example"}
    assert put(port, from_the_page, "/b").status == 401
    assert put(port, from_the_page | OPERATOR, "/b").status == 200


def test_the_manuals_nginx_recipe_lets_a_reader_read_and_an_operator_write(
    start_daemon, cleanup, tmp_path, users, token_file
):
    daemon = start_daemon(f"--admin-users={users}", f"--admin-token-file={token_file}")
    [recipe] = re.findall(r"(?s)```nginx\n(.*?)```", (REPOSITORY / "docs/security.md").read_text())
    port = cleanup.enter_context(nginx(tmp_path, recipe.replace("127.0.0.1:9464", daemon.admin_address)))
    assert request(port, "/poolwatch").headers["Location"].endswith("/poolwatch/")
    assert request(port, "/poolwatch/").status == 401
    assert "<html" in request(port, "/poolwatch/", headers=READER).text

    refusal = put(port, READER, "/poolwatch")
    assert refusal.status == 403 and "a reader may not change limits" in refusal.json()["error"]
    assert daemon.admin("/api/status", headers=READER).json()["limits"]["max_threads"] == 1024
    mistyped = put(port, {"Authorization": "Bearer wrong"}, "/poolwatch")
    assert mistyped.status == 403, "after a 401, a browser forgets the reader's password"
    assert "token is missing or wrong" in mistyped.json()["error"]
    assert put(port, OPERATOR, "/poolwatch").json()["max_threads"] == 77
    assert TOKEN not in daemon.log()


def test_reports_are_not_built_on_the_thread_that_serves_scrapes(start_daemon):
    daemon = start_daemon()

    def cpu_time(name):
        return sum(int((task / "schedstat").read_text().split()[0])
                   for task in Path(f"/proc/{daemon.pid}/task").iterdir()
                   if (task / "comm").read_text().strip() == name)

    before = cpu_time("poolwatch-admin")
    for _ in range(10):
        assert daemon.admin("/api/report", headers={"Accept-Encoding": "gzip"}).status == 200
    assert cpu_time("poolwatch-admin") - before < cpu_time("pw-reports")
