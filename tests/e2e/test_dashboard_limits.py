"""The dashboard's lanes and its limits form, also behind a proxy and a password."""
import signal

from selenium.webdriver.common.keys import Keys

from harness import eventually
from harness.browser import in_both_browsers
from harness.nginx import nginx

SLEEP = "GET /work/sleep"
TOKEN = "correct-horse-battery"


def test_the_form_changes_limits_and_keeps_what_was_refused(page, start_daemon):
    daemon = start_daemon("--min-threads=2", "--max-threads=16")
    page.open(daemon.admin_url)
    page.find(f"option[value='{SLEEP}']").click()

    page.apply(min_threads="32", lane_limit="5")
    page.wait_for("output", "Nothing changed: ")
    assert page.value("min_threads") == "32"
    assert daemon.status()["limits"]["min_threads"] == 2

    page.apply(max_threads="64")
    page.wait_for("output", f"Applied: min 32, max 64, {SLEEP} limit 5.")
    eventually(lambda: page.value("lane_limit", "placeholder") == "5")
    assert [lane["name"] for lane in daemon.status()["lanes"] if lane["max_concurrency"] == 5] == [SLEEP]
    assert page.texts(".token") == []


def test_a_second_click_does_not_hide_a_change_and_a_restart_does_not_leave_it_standing(page, start_daemon):
    daemon = start_daemon()
    page.open(daemon.admin_url)
    page.type(max_threads="64")
    page.actions().double_click(page.find("#limits button")).perform()
    page.wait_for("output", "Applied: max 64.")
    assert page.run("document.querySelector('#limits button').click();"
                    "return document.querySelector('output').value") == "Applied: max 64."

    daemon.kill()
    start_daemon(admin_port=daemon.admin_port)
    page.wait_for("output", "No longer in force: max 64.")


def test_a_change_sent_to_a_frozen_daemon_shows_its_progress_and_its_end(page, start_daemon):
    daemon = start_daemon()
    page.open(daemon.admin_url)
    page.run("""const output = document.querySelector("output");
        window.said = [];
        new MutationObserver(() => said.push(output.value)).observe(output, {childList: true});""")
    daemon.send_signal(signal.SIGSTOP)
    page.apply(max_threads="64")
    page.wait_for("output", "No answer yet.")
    page.wait_for(".notice", "Lost the daemon. This is how it stood at ")
    assert page.run("return said[0]") == "Applying max 64…"

    daemon.send_signal(signal.SIGCONT)
    page.wait_for("output", "Applied: max 64.")
    assert page.value("max_threads") == ""
    assert page.texts(".notice") == []


@in_both_browsers
def test_of_forty_long_routes_the_held_ones_are_in_sight_and_easy_to_pick(page, start_daemon, park):
    paths = [f"/api/v2/tenants/north/warehouses/central/inventory/reconciliation/step-{n}" for n in range(40)]
    held = [paths[21], paths[37]]
    daemon = start_daemon("--min-threads=8", "--request-timeout=60s", config="".join(
        f'[[route]]\npath = "{path}"\nmax_concurrency = 1\n'
        f'steps = [{{ {"sleep" if path in held else "await"} = "60s" }}]\n' for path in paths))
    page.open(daemon.admin_url)
    for path in held:
        park(daemon, path, 9)
    page.rewrite_answers("for (const lane of answer.lanes || []) lane.completed_per_second = 1;")
    page.wait_for(".meaning", "2 lanes wait behind their limits")
    in_sight = page.run("""
        const {bottom} = document.querySelector("#lanes .scroller").getBoundingClientRect();
        return [...document.querySelectorAll("#lanes .name")]
          .filter(name => name.getBoundingClientRect().bottom <= bottom).map(name => name.textContent)""")
    assert sorted(in_sight[:2]) == [f"GET {path}" for path in held]
    assert len(in_sight) >= 5
    assert page.value("lane") == page.texts("#verdict .lane")[0]

    assert page.run("return [...document.querySelectorAll('#lanes .name, #lanes .name *')]"
                    "  .every(name => name.scrollWidth <= name.clientWidth)")  # None is cut short.

    page.type(lane_limit="3", search="STEP-12 get")
    assert page.texts("#lanes .name") == [f"GET {paths[12]}"]
    page.find("#lanes tbody button").click()
    assert page.value("lane_limit") == ""  # What was typed was meant for another lane.
    page.actions().send_keys("7", Keys.ENTER).perform()
    page.wait_for("output", f"Applied: GET {paths[12]} limit 7.")


def test_a_limit_that_lanes_share_is_not_shown_as_the_own_of_each(page, start_daemon, start_load):
    paths = ("/a", "/b")
    daemon = start_daemon("--request-timeout=60s", config="".join(
        f'[[route]]\npath = "{path}"\nsteps = [{{ lock = "ledger", hold = "20ms" }}]\n' for path in paths))
    page.open(daemon.admin_url)
    for path in paths:
        start_load(daemon, path, rate=50)
    eventually(lambda: sum("shared" in limit for limit in page.texts("#lanes .limit")) == 2)
    page.wait_for("#verdict .summary", "which it shares with other lanes")


def test_a_long_summary_takes_the_whole_width(page, start_daemon):
    page.open(start_daemon().admin_url)
    page.rewrite_answers(
        "if (route === 'status') Object.assign(answer, {summary: given[0], advice: 'Wait.'});",
        "GET /api/v2/tenants/{tenant}/invoices/monthly-reconciliation/export waits. " * 8)
    page.wait_for("#verdict .summary", "tenants")
    assert page.find("#verdict .summary").size["width"] > 0.9 * page.find("#verdict").size["width"]


def test_the_keyboards_focus_follows_a_row_that_moves(page, start_daemon):
    page.open(start_daemon().admin_url)
    last = page.texts("#lanes .name")[-1]
    page.run("document.querySelector('#lanes tbody tr:last-child button').focus()")
    page.rewrite_answers("if (route === 'status') answer.lanes.reverse();")
    page.wait_for("#lanes .name", last)
    assert page.run("return document.activeElement.value") == last


@in_both_browsers
def test_under_a_prefix_and_a_password_a_reader_reads_and_only_the_token_writes(
    page, start_daemon, cleanup, tmp_path
):
    daemon = start_daemon(env={"POOLWATCH_ADMIN_TOKEN": TOKEN})
    location = f"location /ops/pool/ {{ proxy_pass {daemon.admin_url}/; }}"
    port = cleanup.enter_context(nginx(tmp_path, location))
    page.open(f"http://reader:sesame@127.0.0.1:{port}/ops/pool/")
    page.wait_for("#verdict h1", "Healthy")
    assert page.errors() == []
    markdown = page.copied_markdown()
    assert f"http://127.0.0.1:{port}/ops/pool/#source=" in markdown and "sesame" not in markdown

    page.wait_for(".token", "POOLWATCH_ADMIN_TOKEN")
    for wrong in ("", "wrong"):
        page.run("document.querySelector('output').value = ''")
        page.apply(max_threads="64", token=wrong)
        page.wait_for("output", "Nothing changed: you may read, but not change limits")
    page.apply(token=f"{TOKEN} ")
    page.wait_for("output", "Applied: max 64.")
    eventually(lambda: page.value("max_threads", "placeholder") == "64")

    daemon.kill()
    page.wait_for(".notice", "Lost the daemon.")
