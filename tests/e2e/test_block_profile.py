"""Blocked time by line in /metrics, and by stack in /debug/pprof/block."""
import collections
import gzip
import io

from harness import eventually, request


def varint(stream):
    value, shift = 0, 0
    while True:
        byte = stream.read(1)[0]
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            return value


def packed(data):
    stream, values = io.BytesIO(data), []
    while stream.tell() < len(data):
        values.append(varint(stream))
    return values


def message(data):
    """The values of each field, by its number in pprof's profile.proto."""
    stream, fields = io.BytesIO(data), collections.defaultdict(list)
    while stream.tell() < len(data):
        key, value = varint(stream), varint(stream)
        fields[key >> 3].append(stream.read(value) if key & 7 == 2 else value)
    return fields


def test_a_line_has_the_same_time_in_the_metrics_and_in_the_profile(start_daemon, start_load):
    daemon = start_daemon()
    assert not message(gzip.decompress(daemon.admin("/debug/pprof/block").body))[2]
    # It lasts until the first capture, which may have to load debug information.
    load = start_load(daemon, "/work/sleep?ms=1000", rate=4)
    eventually(lambda: daemon.metrics().total("poolwatch_blocked_seconds_total", kind="sleep") > 0)
    load.stop()
    eventually(lambda: daemon.metrics().value("poolwatch_workers", state="blocked") == 0)

    def read_both():
        profile = message(gzip.decompress(daemon.admin("/debug/pprof/block?source=default").body))
        samples = sorted(map(message, profile[2]), key=lambda sample: -packed(sample[2][0])[1])
        counted = daemon.metrics().select("poolwatch_blocked_seconds_total")
        seconds = sum(packed(sample[2][0])[1] for sample in samples) / 1e9
        agree = abs(seconds - sum(series.value for series in counted)) < 1e-6
        return agree and (profile, samples[0], max(counted, key=lambda series: series.value))

    profile, sample, series = eventually(read_both)
    strings = [text.decode() for text in profile[6]]
    functions = {one[1][0]: one for one in map(message, profile[5])}
    lines = {one[1][0]: message(one[4][0]) for one in map(message, profile[4])}
    frames = [f"{strings[functions[line[1][0]][2][0]]} ({strings[functions[line[1][0]][4][0]]}:{line[2][0]})"
              for line in map(lines.get, packed(sample[1][0]))]
    assert series.labels["site"] in [*frames, *(frame.removesuffix(" (:0)") for frame in frames)]
    assert [(strings[one[1][0]], strings[one[2][0]]) for one in map(message, profile[1])] == [
        ("contentions", "count"), ("delay", "nanoseconds")]
    assert {strings[label[1][0]]: strings[label[2][0]] for label in map(message, sample[3])} == {
        "pool": "default", "kind": "sleep"}


def test_what_it_cannot_give_is_refused(start_daemon):
    port = start_daemon().admin_port
    assert request(port, "/debug/pprof/block?source=nobody").status == 404
    assert request(port, "/debug/pprof/block?seconds=10").status == 400
