"""The programs of docs/examples get the diagnoses that the manual promises."""
import pytest

from harness import eventually
from harness.examples import Example, build_examples, line_marked
from harness.orders import FAULTS, Orders, deadlock, mutex_across_a_call
from harness.postgres import postgres


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return build_examples(tmp_path_factory.mktemp("examples"))


@pytest.fixture(scope="module")
def database():
    with postgres() as address:
        yield address


@pytest.fixture
def orders(programs, database, cleanup):
    return Orders(programs, database, cleanup)


def line_of(site):
    return f'{site["file"]}:{site["line"]}'


def marked(comment):
    return line_marked("orders/orders.cpp", comment)


@pytest.mark.parametrize("fault", FAULTS)
def test_status_gives_the_cause_of_each_fault(orders, fault):
    finding = fault(orders)
    print(eventually(lambda: orders.service.run_status()[1], finding.is_in))


def test_the_api_has_the_line_the_holder_and_the_peer(orders):
    finding = mutex_across_a_call(orders)
    status = eventually(lambda: orders.service.api("status"),
                        lambda now: finding.is_in(now["summary"] + now["advice"]))
    culprit, wait = status["culprit"], status["culprit"]["waits_for"]
    assert (culprit["lane"], line_of(culprit["site"])) == ("GET /prices", marked("waits for the prices"))
    assert (wait["kind"], wait["peer"], wait["holder"]["lane"]) == ("lock", orders.prices, "GET /refresh")
    assert line_of(wait["holder"]["site"]) == marked("fetches the prices")
    assert status["threads_needed"] is None

    waiters, holder = eventually(lambda: orders.service.api("stacks")["groups"],
                                 lambda groups: len(groups) == 2)
    assert (waiters["site"], holder["site"]) == (culprit["site"], wait["holder"]["site"])
    assert any("curl" in frame["function"] for frame in holder["frames"])


def test_a_deadlock_is_stuck_though_nothing_queues(orders):
    deadlock(orders)
    status = eventually(lambda: orders.service.api("status"), lambda now: now["verdict"] == "stuck")
    assert status["queued"] == 0
    assert [[(member["lane"], line_of(member["site"])) for member in cycle]
            for cycle in status["deadlocks"]] == [
        [("GET /refund", marked("wants the stock")), ("GET /reserve", marked("wants the ledger"))]]
    assert orders.service.run_status()[0] == 1


def test_a_program_with_no_server_shows_a_full_asio_pool_beside_a_healthy_one(
    programs, cleanup, start_prometheus
):
    render = cleanup.enter_context(Example(programs / "render"))
    origin = line_marked("render/render.cpp", "renders")
    prometheus = start_prometheus([render.admin_address], interval="200ms")

    def verdicts():
        return {one.labels["pool"]: one.labels["verdict"]
                for one in prometheus.query("poolwatch_verdict == 1")}

    eventually(verdicts, lambda found: found == {"render": "at_max_threads", "mail": "healthy"})
    [culprit] = prometheus.query("poolwatch_culprit_info")
    assert (culprit.labels["pool"], culprit.labels["origin"]) == ("render", origin)
    assert [one.value for one in prometheus.query('dotnet_thread_pool_thread_count{pool="render"}')] == [2]

    code, text = eventually(render.run_status, lambda result: "Healthy" in result[1])
    print(text)
    assert code == 1
    assert "at_max_threads" in text and "mail" in text and origin in text
