"""The dashboard under real Basic authentication, in a browser that nobody signs in again."""
from harness.tls import htpasswd


def test_a_wrong_token_leaves_the_reader_signed_in(page, start_daemon, tmp_path):
    (tmp_path / "users").write_text(htpasswd("reader", "sesame"))
    daemon = start_daemon(f"--admin-users={tmp_path}/users", "--admin-token=right")
    page.open(f"http://reader:sesame@{daemon.admin_address}/")
    page.open(daemon.admin_url)  # Only the browser has the password now.

    page.apply(max_threads="64", token="wrong")
    page.wait_for("output", "token is missing or wrong")
    assert page.run("""return fetch("api/status", {signal: AbortSignal.timeout(20000)})
        .then(answer => answer.status, String)""") == 200
    page.apply(token="right")
    page.wait_for("output", "Applied: max 64.")
