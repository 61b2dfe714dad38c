"""poolwatch plan. Expected figures follow from Little's law: a rate times a time is how many are in use."""
import json
import re
from xml.etree import ElementTree

import pytest

from harness import REPOSITORY, run_poolwatch


def route(rate, steps, path="/a", more=""):
    return f'[[route]]\npath = "{path}"\nrate = {rate}\nsteps = [{steps}]\n{more}\n'


TWENTY_WORKERS = route(100, '{ sleep = "200ms" }')


@pytest.fixture
def plan(tmp_path):
    def run(model, *flags, **options):
        (tmp_path / "m.toml").write_text(model)
        return run_poolwatch(
            "plan", "--config=m.toml", "--p99=500ms", "--processor-count=2", *flags, cwd=tmp_path, **options)
    return run


@pytest.fixture
def answer(plan):
    def run(model, *flags):
        result = plan(model, "--json", *flags)
        parsed = json.loads(result.stdout)
        assert result.returncode == (1 if parsed["min_threads"] is None else 0), result
        return parsed
    return run


def test_the_same_input_gives_the_same_answer_whatever_the_environment(plan):
    model = route(1, '{ compute = { median = "100us", p99 = "1ms" } }, { lock = "x", hold = "1ms" }')
    first = plan(model, "--p99=1200us", "--json")
    again = plan(model, "--p99=1200us", "--json", env={"DOTNET_ThreadPool_ForceMinWorkerThreads": "20"})
    assert json.loads(first.stdout)["curve"] and first.stdout == again.stdout


@pytest.mark.parametrize("steps", [
    '{ sleep = "200ms" }',
    '{ await = "200ms", wait = "declared" }',
    '{ sleep = "400ms", chance = 0.5 }',
    '{ call = "prices", wait = "hidden" }',
])
def test_blocking_needs_somewhat_more_threads_than_it_holds_on_average(answer, steps):
    upstream = '[upstream.prices]\nurl = "http://127.0.0.1:8081/"\nlatency = "200ms"\n'
    found = answer(upstream + route(100, steps))
    assert set(found) == {"min_threads", "breaks_at", "bottleneck", "curve"}
    assert 22 <= found["min_threads"] <= 36
    assert found["bottleneck"] == "threads" and 1 < found["breaks_at"] < found["min_threads"] / 20 + 0.2
    curve = {point["min_threads"]: point["p99_ms"] for point in found["curve"]}
    assert list(curve) == sorted(curve)
    assert curve[2] > 5000 and 200 <= curve[found["min_threads"]] <= 500


def test_the_three_settings_say_the_same_number(plan, answer):
    minimum = answer(TWENTY_WORKERS)["min_threads"]
    text = plan(TWENTY_WORKERS).stdout
    assert f"Set the minimum to {minimum}." in text and re.search(r"a margin of 2\d%", text)
    options = json.loads(re.search(r"runtimeconfig.json +(.*)", text)[1])["runtimeOptions"]
    assert options["configProperties"] == {"System.Threading.ThreadPool.MinThreads": minimum}
    project = ElementTree.fromstring(re.search(r"<PropertyGroup>.*", text)[0])
    assert project.findtext("ThreadPoolMinThreads") == str(minimum)
    assert int(re.search(r"DOTNET_ThreadPool_ForceMinWorkerThreads=(\w+)", text)[1], 16) == minimum
    assert re.search(r"^ +2 #+\|#+ .*today$", text, re.M)
    assert re.search(rf"^ +{minimum} #+ *\| .*advised$", text, re.M)
    assert "The model leaves out" in text


@pytest.mark.parametrize("model, bottleneck, full_at", [
    (route(50, '{ compute = "10ms" }'), "cpu", 4),
    (route(50, '{ lock = "ledger", hold = "10ms" }'), "lock ledger", 2),
    ("permits.db = 10\n" + route(60, '{ permit = "db", hold = "50ms", wait = "await" }'),
     "permit db", 10 / 3),
    (route(40, '{ await = "100ms" }', more="max_concurrency = 10"), "max_concurrency GET /a", 2.5),
])
def test_what_fills_first_is_named(answer, model, bottleneck, full_at):
    found = answer(model)
    assert found["bottleneck"] == bottleneck
    assert 0.8 * full_at < found["breaks_at"] <= full_at


def test_more_processors_carry_more(answer):
    found = answer(route(50, '{ compute = "10ms" }'), "--processor-count=8")
    assert found["min_threads"] == 8 and 14 < found["breaks_at"] <= 16


def test_the_adaptive_policy_needs_no_setting(plan):
    assert "There is nothing to set" in plan(TWENTY_WORKERS, "--policy=adaptive").stdout


def test_the_step_whose_awaiting_buys_most_comes_first(plan):
    model = route(50, '{ sleep = "40ms" }', "/small")
    model += route(50, '{ await = "1ms" }, { sleep = "300ms" }', "/big")
    savings = re.findall(r"GET (\S+) \(m.toml:(\d+)\), step (\d).*\n +frees ([\d.]+) workers, .* of (\d+)",
                         plan(model).stdout)
    assert [saving[:4] for saving in savings] == [("/big", "6", "2", "15.0"), ("/small", "1", "1", "2.0")]
    assert int(savings[0][4]) <= 5 and int(savings[1][4]) > 15


@pytest.mark.parametrize("model, bottleneck, reason", [
    (route(150, '{ lock = "ledger", hold = "10ms" }'), "lock ledger", "lock ledger, of which .* needs 150%"),
    # Too slight an overload to show in a run.
    (route(100.1, '{ lock = "ledger", hold = "10ms" }'), "lock ledger", "needs 100%"),
    (route(300, '{ compute = "10ms" }'), "cpu", "cpu, of which .* needs 150%"),
    ("pool.max_threads = 10\n" + TWENTY_WORKERS, "threads", "the maximum of 10 threads"),
    (route(10, '{ await = { median = "100ms", p99 = "2s" } }'), "steps", "the steps alone take longer"),
])
def test_it_fails_and_says_why_where_no_minimum_will_do(plan, model, bottleneck, reason):
    result = plan(model, "--json")
    found = json.loads(result.stdout)
    assert (result.returncode, found["min_threads"], found["bottleneck"]) == (1, None, bottleneck)
    assert found["breaks_at"] < 1 and re.search(reason, result.stderr)


def test_the_guide_shows_what_the_example_prints():
    guide = (REPOSITORY / "docs/plan.md").read_text()
    command, shown = re.search(r"```console\n\$ poolwatch (.*?)\n(.*?)```", guide, re.S).groups()
    printed = run_poolwatch(*command.split(), cwd=REPOSITORY).stdout
    assert printed.splitlines()[:8] == shown.splitlines()[:8]


@pytest.mark.parametrize("model, complaint", [
    ("", "m.toml:1: there is no [[route]]"),
    ('\n[[route]]\npath = "/a"\n', "m.toml:2: no route has a rate"),
    (route(-1, ""), "m.toml:3:"),
    (route(0.001, ""), "m.toml:1: the rates must add up to at least 0.01"),
    (route(1, '{ sleep = { median = "2s", p99 = "1s" } }'), "m.toml:4:"),
    (route(15_000, "") + route(5_001, "", "/b"), "m.toml:6: with this route the model has 20001 requests"),
    (route(10_000, '{ await = "1ms" },' * 21), "210000 steps a second"),
    ('upstream.x.url = "http://127.0.0.1:8081/"\n' + route(1, '{ call = "x" }'),
     "m.toml:2: plan makes no call"),
])
def test_a_model_that_cannot_be_planned_for_is_refused_with_its_line(plan, model, complaint):
    result = plan(model)
    assert (result.returncode, result.stdout) == (2, "") and complaint in result.stderr


@pytest.mark.parametrize("flag, complaint", [
    ("--p99=500", "with its unit"), ("--p99=0s", "from 1ms"), ("--policy=fast", "--policy"),
    ("--processor-count=-1", "--processor-count"), ("--config=absent.toml", "absent.toml"),
])
def test_a_bad_flag_is_named(plan, flag, complaint):
    result = plan(TWENTY_WORKERS, flag)
    assert result.returncode == 2 and complaint in result.stderr


def test_a_model_and_a_target_are_required():
    for flag in "--p99=1s", "--config=m.toml":
        result = run_poolwatch("plan", flag)
        assert result.returncode == 2 and "--config shop.toml --p99 500ms" in result.stderr
