"""The dashboard's post-mortem: episodes, ranges, links, the report file and Markdown."""
import json
from urllib.parse import parse_qs, urlsplit

from markdown_it import MarkdownIt

from harness import eventually, run_poolwatch
from harness.browser import in_both_browsers
from harness.recording import select

STARVING = ["--policy=dotnet", "--min-threads=2", "--request-timeout=60s"]
EVIDENCE = "#past strong, #past .when, #verdict, #stacks .site, #changes .what, .reading"
HOSTILE = "</script><!-- <img src=x onerror=f()> ``` `a` **b** [c](http://d) _e_ &amp; \"assets/page.css\""


def address(page):
    return {name: value for name, (value,) in parse_qs(urlsplit(page.browser.current_url).fragment).items()}


def wait_for_stacks(daemon):
    episode = eventually(lambda: daemon.admin("/api/episodes").json()["episodes"])[0]
    eventually(lambda: daemon.admin(f"/api/episodes/{episode['id']}").json()["stacks"])
    return episode["id"]


def wait_for_samples(daemon, count):
    since = daemon.status()["time_ms"]
    eventually(lambda: len(daemon.admin(f"/api/history?since={since}").json()["samples"]["time_ms"]) >= count)


def wait_until_recorded(daemon, folder):
    """A kill loses what is not on the disk yet."""
    since = daemon.status()["time_ms"]
    eventually(lambda: len(select(folder, f"SELECT 1 FROM samples WHERE step_s = 1 AND time_ms > {since}")),
               lambda count: count >= 3)


def wait_for_refresh(page):
    asked = "return performance.getEntriesByType('resource').filter(e => e.name.includes('since=')).length"
    eventually(lambda: page.run(asked) >= 2)


@in_both_browsers
def test_an_episode_that_was_killed_is_one_click_a_link_and_a_file(page, start_daemon, park, tmp_path):
    state = f"--state-dir={tmp_path / 'state'}"
    daemon = start_daemon(*STARVING, state)
    park(daemon, "/work/sleep?ms=60000", 200)
    episode = wait_for_stacks(daemon)
    daemon.admin("/api/limits", method="PUT", body='{"max_threads": 77}',
                 headers={"Content-Type": "application/json"})
    wait_until_recorded(daemon, tmp_path / "state")
    site = daemon.status()["culprit"]["site"]
    daemon.kill()

    daemon = start_daemon(*STARVING, state)
    page.open(daemon.admin_url)
    page.wait_for("#verdict h1", "Healthy")
    eventually(lambda: page.painted("orange") > 100)  # The blocked workers of before the restart.
    page.wait_for("#episodes .length", "cut off")
    wait_for_refresh(page)  # It asks only for what is new, which must not replace the rest.
    assert any("77" in change for change in page.texts("#changes .what"))
    assert page.painted("starved") > 100
    page.find("#episodes li a").click()
    page.wait_for("#verdict h1", "Starved")
    # A build with no debug information has only the function.
    assert (f"{site['file']}:{site['line']}" if site["file"] else site["function"]) in page.texts(".facts dd")
    assert site["function"] in page.texts("#stacks .site")[0]
    assert any("77" in change for change in page.texts("#changes .what"))
    assert page.texts("#past .now") == ["Now: Healthy"]
    assert page.texts("#lanes, #limits") == []
    began = daemon.admin(f"/api/episodes/{episode}").json()["start_ms"]
    assert address(page) == {"source": "default", "episode": str(episode), "began": str(began)}
    assert "Watching began" in page.texts("#changes .what")[0]  # The restart that followed the kill.
    evidence = page.texts(EVIDENCE)

    page.open(page.browser.current_url)
    assert page.texts(EVIDENCE) == evidence
    offered = urlsplit(page.run("return document.querySelector('#download').href"))
    (tmp_path / "saved.html").write_bytes(daemon.admin(f"{offered.path}?{offered.query}").body)
    assert page.errors() == []
    page.browser.get("about:blank")

    daemon.stop()
    made = run_poolwatch("report", state, f"--episode={episode}", "-o", tmp_path / "made.html")
    assert made.returncode == 0, made.stderr
    for name in ("saved.html", "made.html"):
        page.open((tmp_path / name).as_uri())
        assert page.texts(EVIDENCE) == evidence
        assert page.painted("orange") > 100
        assert page.errors() == []


def test_a_source_that_has_gone_is_listed_and_leads_to_its_last_episode(page, start_daemon, park, tmp_path):
    state = f"--state-dir={tmp_path}"
    daemon = start_daemon(*STARVING, state)
    park(daemon, "/work/sleep?ms=60000", 200)
    episode = wait_for_stacks(daemon)
    wait_until_recorded(daemon, tmp_path)
    daemon.kill()

    daemon = start_daemon("--name=NoSuchProgram", state, command="attach")
    page.open(daemon.admin_url)
    eventually(lambda: page.texts("#sources .what"), lambda titles: titles == ["Unknown", "Gone"])
    # An earlier episode that recovered must not lead, though it is longer and has a worse verdict.
    page.rewrite_answers("""
        const [last] = answer.episodes || [];
        if (last) answer.episodes.unshift({...last, id: 0, verdict: "stuck", cut_off: false});""")
    page.find("#sources li:last-child a").click()
    page.wait_for("#verdict h1", "Starved")
    eventually(lambda: len(page.texts("#episodes li")) == 2)
    assert page.texts("#past .now") == ["Not watched now"]
    page.find(f"#episodes li a[href*='episode={episode}']").click()
    page.wait_for("#past strong", f"Episode {episode}")
    assert page.errors() == []


@in_both_browsers
def test_dragging_zooms_and_back_and_live_lead_out_again(page, start_daemon, tmp_path):
    daemon = start_daemon(f"--state-dir={tmp_path}", "--retention=3d")
    page.open(daemon.admin_url)
    assert page.texts("#spans a") == ["1 min", "5 min", "15 min", "1 h", "6 h", "24 h", "3 d"]
    page.find("#spans a:last-child").click()
    page.wait_for("#spans [aria-current]", "3 d")
    wait_for_samples(daemon, 2)

    plot = page.find(".plot")
    page.actions().click_and_hold(plot).move_by_offset(400, 0).release().perform()
    page.wait_for("#past strong", "Range")
    zoomed = address(page)
    assert 20_000 < int(zoomed["to"]) - int(zoomed["from"]) < 40_000  # The right half of a minute.
    ends = page.run("""return [...document.querySelectorAll("figure:not([hidden]) .plot")]
        .map(plot => `${plot.ariaValueMin} ${plot.ariaValueMax}`)""")
    assert len(ends) > 3 and set(ends) == {f"{zoomed['from']} {zoomed['to']}"}
    assert page.texts("#verdict h1") == ["No episode"]
    assert page.painted("grey") > 100  # The time before the start is hatched.

    page.find("#past a").click()
    page.wait_for(".moment", "Now")
    page.browser.back()
    page.wait_for("#past strong", "Range")
    assert address(page) == zoomed

    page.find("[popovertarget=picker]").click()
    page.run("document.querySelector('[name=from]').value = '2020-02-03T04:05:06'")
    page.find("#picker .primary").click()
    page.wait_for("#past .when", "Feb 3, 2020, 04:05:06")
    assert page.errors() == []


def test_the_chart_of_gc_pauses_is_there_only_with_data(page, start_daemon, tmp_path):
    daemon = start_daemon()
    wait_for_samples(daemon, 2)
    page.open(daemon.admin_url)
    page.wait_for("figure h3", "Threads")
    assert "GC" not in " ".join(page.texts("figure h3, .absent"))

    html = daemon.admin("/api/report").body.decode()
    (tmp_path / "paused.html").write_text(html.replace('"gc_pause_percent":[null', '"gc_pause_percent":[37'))
    page.open((tmp_path / "paused.html").as_uri())
    assert (page.texts("figure h3")[-1], page.texts(".reading")[-1]) == ("GC pauses", "37%")
    assert page.errors() == []


def test_a_link_to_what_is_not_kept_says_so(page, start_daemon):
    daemon = start_daemon()
    page.open(f"{daemon.admin_url}/#episode=7&from=soon&to=-1&last=99999999999999999999")
    page.wait_for(".notice", "Episode 7 is not kept.")
    page.wait_for("#verdict h1", "Healthy")
    page.open(f"{daemon.admin_url}/#source=gone")
    page.wait_for(".notice", "“gone”")
    page.find("#sources li a").click()
    page.wait_for("#verdict h1", "Healthy")


def test_an_old_link_does_not_open_a_later_episode_with_the_same_number(page, start_daemon, park):
    def starve(**options):
        daemon = start_daemon(*STARVING, **options)
        park(daemon, "/work/sleep?ms=60000", 50)
        assert eventually(lambda: daemon.admin("/api/episodes").json()["episodes"])[0]["id"] == 1
        return daemon

    daemon = starve()
    page.open(daemon.admin_url)
    link = eventually(lambda: page.run("return document.querySelector('#episodes li a')?.href"))
    page.open(link)
    page.wait_for("#past strong", "Episode 1")
    daemon.kill()
    starve(admin_port=daemon.admin_port)
    page.open(link)
    assert page.wait_for(".notice", "is not kept.").startswith("Not found. Episode 1 of ")
    assert page.texts("#past") == []


@in_both_browsers
def test_names_stay_text_in_the_report_and_in_markdown(page, start_daemon, park, tmp_path):
    daemon = start_daemon(*STARVING, config=f"""
        [[route]]
        path = "/orders"
        steps = [{{ lock = {json.dumps(HOSTILE)}, hold = "60s" }}]""")
    park(daemon, "/orders", 200)
    episode = wait_for_stacks(daemon)
    eventually(lambda: "<img" in daemon.admin(f"/api/episodes/{episode}").json()["summary"])
    (tmp_path / "report.html").write_bytes(daemon.admin(f"/api/report?episode={episode}").body)
    page.open((tmp_path / "report.html").as_uri())
    assert f"a lock: {HOSTILE}" in page.texts(".facts dd")
    assert page.run("return document.querySelectorAll('main img, main script').length") == 0
    assert page.errors() == []

    blocks = MarkdownIt().parse(page.copied_markdown())
    inlines = [block.children for block in blocks if block.type == "inline"]
    assert {token.type for tokens in inlines for token in tokens} == {"text", "code_inline"}
    lines = ["".join(token.content for token in tokens) for tokens in inlines]
    assert lines[0] == "Starved: default"
    assert page.texts("#verdict .summary")[0] in lines
    assert f"Waits for: a lock: {HOSTILE}" in lines
    assert any(block.type == "fence" for block in blocks)  # The frames.
