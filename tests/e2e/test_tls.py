"""HTTPS on both ports and to upstreams. test_bad_clients.py runs over it too."""
import signal
import ssl
import subprocess

import pytest

from harness import PATIENCE, eventually, request, run_poolwatch
from harness.tls import Authority, basic, htpasswd
from harness.wire import Wire, raw_request


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def start_https(start_daemon, authority):
    def start(*flags, client=None, **options):
        identity = authority.issue("daemon")
        return start_daemon(*identity.flags(), *identity.flags("admin-"), *flags,
                            tls=client or authority.client(), **options)
    return start


def names_shown(daemon):
    def name(port):
        with Wire(port, daemon.tls) as wire:
            return wire.socket.getpeercert()["subject"][0][0][1]
    return name(daemon.port), name(daemon.admin_port)


def test_both_ports_speak_tls_1_2_or_newer_and_explain_that_to_plain_http(start_https):
    daemon = start_https()
    eventually(daemon.log, lambda log: f"serving https://127.0.0.1:{daemon.port}, admin https://" in log)
    for port in daemon.port, daemon.admin_port:
        plain = request(port, "/healthz")
        assert plain.status == 400 and "https://" in plain.text
        for version, is_taken in ("-tls1_1", False), ("-tls1_2", True), ("-tls1_3", True):
            hello = subprocess.run(
                ["openssl", "s_client", version, "-cipher", "ALL@SECLEVEL=0", f"127.0.0.1:{port}"],
                stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE)
            assert (hello.returncode == 0) == is_taken, hello
            assert is_taken or "alert protocol version" in hello.stderr


def test_only_clients_of_its_authority_may_read_the_admin_port(start_https, authority, tmp_path):
    daemon = start_https(f"--admin-tls-client-ca={authority.cert}",
                         client=authority.client(authority.issue("prometheus")))
    assert daemon.admin("/metrics").status == 200
    assert daemon.admin("/api/limits", method="PUT", body="{}").status == 403
    for identity in None, Authority(tmp_path, "other").issue("stranger"):
        with pytest.raises(ssl.SSLError, match="ALERT"):
            request(daemon.admin_port, "/metrics", tls=authority.client(identity))
    assert request(daemon.port, "/work/noop", tls=authority.client()).status == 200


def test_sighup_takes_a_new_certificate_and_keeps_the_old_one_for_a_bad_one(start_https, authority, tmp_path):
    daemon = start_https()
    renewed = authority.issue("renewed")
    with Wire(daemon.port, daemon.tls) as open_before:
        renewed.cert.replace(tmp_path / "daemon.crt")  # Its key has not come yet.
        daemon.send_signal(signal.SIGHUP)
        eventually(daemon.log, lambda log: "stays in force" in log and "daemon.key" in log)
        assert names_shown(daemon) == ("daemon", "daemon")

        renewed.key.replace(tmp_path / "daemon.key")
        daemon.send_signal(signal.SIGHUP)
        eventually(lambda: names_shown(daemon) == ("renewed", "renewed"))
        open_before.send(raw_request()).expect(200)


def test_stalled_handshakes_hold_nobody_up(start_https, cleanup):
    daemon = start_https("--read-timeout=1s", "--admin-read-timeout=1h", "--admin-max-connections=8")
    stalled = [cleanup.enter_context(Wire(port)).send(b"\x16\x03\x01\x02\x00\x01")
               for port in [daemon.admin_port] * 30 + [daemon.port] * 30]
    assert daemon.admin("/metrics").status == 200
    assert daemon.get("/work/noop").status == 200
    stalled[-1].closes()


@pytest.mark.parametrize("command", ["serve", "check-config"])
def test_a_bad_certificate_or_key_is_named_and_not_shown(authority, tmp_path, command):
    good, other = authority.issue("good"), authority.issue("other")
    locked = tmp_path / "locked.key"
    subprocess.run(["openssl", "pkey", "-in", good.key, "-aes128", "-passout", "pass:sesame", "-out", locked],
                   check=True)
    for cert, key, words in [
        (tmp_path / "absent.crt", good.key, 'absent.crt" as a PEM certificate: No such file'),
        (good.key, good.cert, 'good.key" as a PEM certificate'),
        (good.cert, other.key, "mismatch"),
        (good.cert, locked, "no passphrase"),
    ]:
        result = run_poolwatch(command, "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0",
                               f"--admin-tls-cert={cert}", f"--admin-tls-key={key}")
        assert result.returncode == 2 and words in result.stderr, result.stderr
        assert good.key.read_text().splitlines()[1] not in result.stdout + result.stderr


def test_pem_files_from_windows_and_names_relative_to_the_config_work(start_daemon, authority, tmp_path):
    identity = authority.issue("daemon")
    both = "\ufeff" + identity.key.read_text() + identity.cert.read_text()
    (tmp_path / "both.pem").write_text(both, newline="\r\n")
    files = '{ tls_cert = "both.pem", tls_key = "both.pem" }'
    (tmp_path / "tls.toml").write_text(f"server = {files}\nadmin = {files}")
    daemon = start_daemon(f"--config={tmp_path}/tls.toml", tls=authority.client())
    assert daemon.get("/work/noop").status == 200


def test_an_upstream_is_verified_and_its_password_stays_out_of_sight(start_daemon, authority, tmp_path):
    (tmp_path / "users").write_text(htpasswd("shop", "hunter/2"))
    identity = authority.issue("upstream", "IP:127.0.0.1")
    upstream = start_daemon(*identity.flags("admin-"), f"--admin-users={tmp_path}/users",
                            tls=authority.client())
    assert upstream.admin("/metrics", headers=basic("shop", "hunter/2")).status == 200
    cases = {
        "trusted": ("shop:hunter%2F2@127.0.0.1", authority.cert, 200, "ok"),
        "wrong_password": ("shop:hunter3@127.0.0.1", authority.cert, 502, "it answered 401"),
        "wrong_name": ("shop:hunter%2F2@localhost", authority.cert, 502, "hostname mismatch"),
        "unknown_authority": ("shop:hunter%2F2@127.0.0.1", "", 502, "certificate verify failed"),
    }
    daemon = start_daemon("--log-level=debug", config="".join(f"""
        [upstream.{name}]
        url = "https://{authority_part}:{upstream.admin_port}/api/sources"
        ca_file = "{ca_file}"
        timeout = "1m"
        [[route]]
        path = "/{name}"
        steps = [{{ call = "{name}" }}]""" for name, (authority_part, ca_file, *_) in cases.items()))
    shown = run_poolwatch("check-config", "--config", daemon.config_path).stdout
    for name, (*_, status, words) in cases.items():
        response = daemon.get(f"/{name}")
        assert response.status == status and words in response.text, response
        shown += response.text
    assert "shop:xxxxx@" in shown
    assert "hunter" not in shown + daemon.log() + daemon.admin("/api/status").text + daemon.metrics().text
