"""dotnet-monitor and dotnet-counters keep what they asked for, before us, beside us and after us."""
import pytest

from harness import eventually, run_poolwatch
from harness.tracing import Tracing, event_counters, meters

REFUSED = "MultipleSessions"
POOL_METER = "dotnet.thread_pool.queue.length"


def wait_for_more(tracing, text, count=1):
    wanted = tracing.count(text) + count
    eventually(lambda: tracing.count(text) >= wanted)


def attach_to(start_daemon, service):
    daemon = start_daemon(f"-p{service.pid}", command="attach")
    eventually(daemon.metrics, lambda now: "dotnet_thread_pool_queue_length" in now)
    return daemon


@pytest.mark.parametrize("version, comes_first", [(8, True), (9, True), (10, False)])
def test_a_reader_of_event_counters_keeps_its_interval(start_service, start_daemon, version, comes_first):
    service = start_service(version)
    if comes_first:
        other = Tracing(service.folder, event_counters(2))
    daemon = attach_to(start_daemon, service)
    if not comes_first:
        other = Tracing(service.folder, event_counters(2))
    wait_for_more(other, "Interval=2000")
    daemon.stop()
    wait_for_more(other, "Interval=2000")
    other.stop()  # So that both counts are of the same stream.
    assert other.count("Interval=") == other.count("Interval=2000")


@pytest.mark.parametrize("comes_first", [True, False])
def test_dotnet_counters_gets_the_runtimes_meter(start_service, start_daemon, comes_first):
    service = start_service(9)
    if comes_first:
        other = Tracing(service.folder, meters())
    daemon = attach_to(start_daemon, service)
    if not comes_first:
        other = Tracing(service.folder, meters())
    assert run_poolwatch("stacks", f"-p{service.pid}").returncode == 0
    daemon.stop()
    wait_for_more(other, POOL_METER, 2)
    assert (other.count(REFUSED), other.count("http.server")) == (0, 0)


def test_a_reader_of_other_meters_gets_none_of_ours(start_service, start_daemon):
    service = start_service(10)
    other = Tracing(service.folder, meters(2, histograms=20, names="System.Runtime\\dotnet.timer.count"))
    attach_to(start_daemon, service).stop()
    wait_for_more(other, "dotnet.timer.count")
    assert (other.count(REFUSED), other.count(POOL_METER)) == (0, 0)
