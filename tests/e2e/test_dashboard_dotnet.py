"""What the dashboard shows of a .NET process. The recorded process has no holder, pause or route, so those
are put into the daemon's answers."""
import tempfile
import uuid
from pathlib import Path

import pytest

from harness import Daemon, eventually
from harness.recording import data_of, with_data
from harness.replay import Replay


def site(function, line):
    return {"function": f"Shop.Catalog.{function}", "file": function.split(".")[0] + ".cs", "line": line}


def wait(kind, **fields):
    return {"kind": kind, "name": None, "peer": None, "holder": None, "detail": None, "library_call": None,
            **fields}


def group(count, where, waits_for, **fields):
    return {"count": count, "lane": None, "site": where, "waits_for": waits_for, "frames": [where],
            "thread": "worker", "work": "awaited", "blocked_ms": 0, "callers": [], **fields}


def route(template, active, piles_up):
    return {"route": template, "active": active, "piles_up": piles_up, "finished_per_second": 12,
            "handler_p50_ms": 0.4, "handler_p99_ms": 2300}


GET, RELOAD = site("PriceCache.GetOrAddAsync", 31), site("PriceCache.Reload", 58)
HOLDER = {"lane": None, "site": RELOAD, "thread_id": 4711, "thread": "dedicated", "waits_for": "socket",
          "probable": True}
LOCK = wait("lock", holder=HOLDER,
            library_call={"function": "Acme.Caching.Store.Enter", "file": None, "line": None})
CALLERS = [{"site": site("Cart.Total", 12), "count": 18}, {"site": site("Search.Rank", 80), "count": 6}]
CAUSE = {
    "culprit": {"lane": None, "origin": "", "waits_in": "", "site": GET, "waits_for": LOCK,
                "callers": CALLERS},
    "deadlocks": [[{"lane": None, "site": GET}, {"lane": None, "site": RELOAD}]]}
GROUPS = [group(24, GET, LOCK, callers=CALLERS, blocked_ms=6200),
          group(1, site("Feed.Listen", 9), wait("socket"), work="listener"),
          group(1, RELOAD, wait("socket"), thread="dedicated")]
LONG_ROUTE = "/api/v2/tenants/{tenant}/customer-accounts/invoices/monthly-reconciliation/export"
OUTSIDE = {
    "verdict": "gc_paused", "culprit": None,
    "gc": {"pause_percent": 61.5, "longest_pause_ms": 2400, "heap_bytes": {"gen0": 5e8, "gen2": 2e9}},
    "routes": [route("/about", 0, False), route(LONG_ROUTE, 180, True)],
    "resources": [{"name": name, "kind": "permit", "capacity": 20, "in_use": 20, "waiters": 160,
                   "full_for_ms": None, "holders": []}
                  for name in ("Npgsql pool", "HttpClient to tax.internal:443")]}
FACTS = ["PriceCache.cs:31", GET["function"], "a lock", "Acme.Caching.Store.Enter",
         "Shop.Catalog.PriceCache.Reload (PriceCache.cs:58)", "Dedicated thread 4711, waiting for a socket",
         "75% Shop.Catalog.Cart.Total (Cart.cs:12)\n25% Shop.Catalog.Search.Rank (Search.cs:80)"]
# The runs of letters that a line's end divides.
BROKEN_WORDS = """
    const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    const broken = [];
    while (walker.nextNode()) {
      for (const word of walker.currentNode.data.matchAll(/[a-z]+/gi)) {
        const range = new Range();
        range.setStart(walker.currentNode, word.index);
        range.setEnd(walker.currentNode, word.index + word[0].length);
        if (new Set([...range.getClientRects()].map(({top}) => top)).size > 1) broken.push(word[0]);
      }
    }
    return broken;"""


@pytest.fixture(scope="module")
def attached(tmp_path_factory):
    with (tempfile.TemporaryDirectory() as folder,  # Short, for the socket's address.
          Replay(Path(folder), f"Shop{uuid.uuid4().hex[:6]}") as replay,
          Daemon(tmp_path_factory.mktemp("daemon"), "-p", str(replay.pid), "--interval=200ms",
                 command="attach") as daemon):
        eventually(lambda: (daemon.status()["culprit"] or {}).get("site"))
        yield daemon


def show(page, daemon, status, groups=GROUPS):
    page.open(daemon.admin_url)
    page.rewrite_answers("""
        if (route === "status") Object.assign(answer, given[0]);
        if (route === "stacks") Object.assign(answer, {groups: given[1], taken_ms: Date.now() - 45000});""",
                         status, groups)
    page.find("#stacks button").click()
    page.wait_for("#stacks .site", "PriceCache")


def assert_the_cause_is_shown(page):
    assert page.texts(".facts dd") == FACTS
    assert "Probably held by" in page.texts(".facts dt")
    assert len(page.texts(".deadlocks ol li")) == 2
    assert page.texts("#stacks .marks") == ["", "listener", "dedicated"]
    assert "at least 6.2 s" in page.texts("#stacks dd")
    markdown = page.copied_markdown()
    for words in ("Probably held by: `Shop", "`Dedicated thread 4711", "`, `25% Shop", "Inside: `Acme",
                  "### Deadlocks", "1 listener thread", "1 dedicated thread", "### Stacks\n\nTaken "):
        assert words in markdown
    assert page.errors() == []


def test_the_holder_the_callers_and_each_kind_of_thread_are_on_the_page(page, attached):
    show(page, attached, CAUSE)
    assert_the_cause_is_shown(page)
    assert page.texts("#stacks .note")[0].endswith(" s ago")
    assert "Runtime9.0.0" in page.texts("#masthead dl div")


@pytest.mark.parametrize("status, buttons", [({}, ["Relieve"]), (CAUSE, []), (OUTSIDE, [])])
def test_relief_is_offered_unless_threads_would_not_help(page, attached, status, buttons):
    show(page, attached, {**status, "relief_mode": "on-request"})
    eventually(lambda: page.texts("#relief button") == buttons)


def test_markdown_counts_idle_workers_last_and_without_their_frames(page, attached):
    parked = {"function": "LowLevelLifoSemaphore.Wait", "file": None, "line": None}
    idle = group(30, None, None, frames=[parked])
    show(page, attached, CAUSE, [idle, *GROUPS])
    markdown = page.copied_markdown()
    assert markdown.endswith("\n\n30 idle workers\n") and "LowLevelLifoSemaphore" not in markdown


def test_they_are_in_the_report_too(page, attached, tmp_path):
    html = attached.admin("/api/report?episode=1").body.decode()
    report = data_of(html)
    report["episode"] |= {**CAUSE, "stacks": GROUPS, "stacks_taken_ms": report["episode"]["start_ms"] + 3000,
                          "circumstances": OUTSIDE}
    report["history"]["events"] = []  # As in the report of a trace.
    (tmp_path / "report.html").write_text(with_data(html, report))
    page.open((tmp_path / "report.html").as_uri())
    assert_the_cause_is_shown(page)
    assert page.texts("#stacks .note") == ["Taken 3 s into the episode"]
    assert page.texts("#collector dd") == ["62%", "2.4 s", "2.5 GB"]
    assert page.texts("#routes .name") == [LONG_ROUTE, "/about"]
    assert page.texts("#resources .state")[0] == "20 of 20 · 160 waiting"
    assert page.texts("#collector .note") == ["At the episode's worst"]
    assert f"`{LONG_ROUTE}`: 180 active" in page.copied_markdown()
    assert page.texts("#changes") == []


def test_the_collector_the_routes_and_the_queues_are_on_the_page(page, attached):
    show(page, attached, OUTSIDE)
    assert page.texts("#verdict h1") == ["GC paused"]
    assert page.texts("#collector dd") == ["62%", "2.4 s", "2.5 GB"]
    assert page.texts("#routes .name, #routes .mark") == [LONG_ROUTE, "piles up", "/about"]
    assert page.texts("#routes tbody td")[:4] == ["180", "12", "0.4 ms", "2.3 s"]
    assert "leaves out the wait for a worker" in page.texts("#routes footer")[0]
    assert page.texts("#resources h2, #resources .state")[:2] == [
        "Queues outside the pool", "20 of 20 · 160 waiting"]
    markdown = page.copied_markdown()
    for words in ("## GC paused", "Longest pause: `2.4 s`", "`Npgsql pool`: 20 of 20",
                  f"`{LONG_ROUTE}`: 180 active"):
        assert words in markdown
    assert page.errors() == []


def test_idle_workers_are_called_so_and_come_last(page, attached):
    parked = {"function": "LowLevelLifoSemaphore.WaitNative", "file": None, "line": None}
    page.open(attached.admin_url)
    page.rewrite_answers("if (route === 'stacks') answer.groups = given[0];",
                         [group(794, None, None, frames=[parked]), GROUPS[0]])
    page.find("#stacks button").click()
    page.wait_for("#stacks .site", "PriceCache")
    assert page.texts("#stacks .site")[1] == "Idle"


def test_on_a_phone_no_word_is_broken_and_nothing_is_hidden(page, attached):
    page.resize(360, 740)
    show(page, attached, OUTSIDE | CAUSE | {"resources": OUTSIDE["resources"] * 3})
    assert page.run(BROKEN_WORDS) == []
    assert page.run("return document.documentElement.scrollWidth <= innerWidth")
    assert page.run("""return [...document.querySelectorAll(".facts dd, #resources .scroller")]
        .every(box => box.scrollHeight <= box.clientHeight + 1)""")


def test_a_card_of_the_overview_names_its_process(page, attached):
    page.open(attached.admin_url)
    page.rewrite_answers(
        "if (route === 'sources') answer.sources.push({...answer.sources[0], name: 'b', ...given[0]});",
        {"pid": 7, "identity": {"namespace": "shop", "pod": "orders-x2k4q"}})
    page.wait_for("#sources .kind", f".NET, PID {attached.status()['process']['pid']}")
    assert page.texts("#sources .kind")[1] == ".NET, PID 7, pod shop/orders-x2k4q"
