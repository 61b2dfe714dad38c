"""What has been released is kept for good. The lists in tests/program/released may grow, and never shrink."""
import json
import re
import tomllib

from harness import REPOSITORY, eventually, request, run_poolwatch
from harness.every_metric import scrape_every_metric

RELEASED = REPOSITORY / "tests/program/released"


def listed(name):
    """The lines of release 1.0, and those that each later one added in its folder."""
    return sorted(line for path in RELEASED.rglob(name) for line in path.read_text().splitlines())


def test_commands_and_flags():
    commands = re.findall(r"^  ([a-z-]+)  ", run_poolwatch("--help").stdout.split("Subcommands:")[1], re.M)
    flags = [f"{command} {flag}" for command in commands
             for flag in re.findall(r"^  (-\S+)", run_poolwatch(command, "--help").stdout, re.M)]
    assert sorted(flag for flag in flags if not flag.startswith("check-config")) == listed("flags.txt")
    assert all(flag.replace("serve ", "check-config ") in flags for flag in flags)


def settings_in(text):
    return {(table, key): value for table, keys in tomllib.loads(text).items()
            for key, value in (keys.items() if isinstance(keys, dict) else [("", keys)])}


def test_config_keys():
    pinned, printed = {}, {}
    for path in RELEASED.rglob("every_key.toml"):
        expected = settings_in(path.read_text())
        expected.pop(("admin", "token"), None)
        read = settings_in(run_poolwatch("check-config", "--config", path).stdout)
        assert {key: read.get(key) for key in expected} == expected
        pinned |= expected
        printed |= read
    assert set(printed) == set(pinned)


def test_routes(start_daemon):
    daemon = start_daemon()
    ports = {"work": daemon.port, "admin": daemon.admin_port}
    for line in listed("routes.txt"):
        port, method, target, *body = line.split()
        response = request(ports[port], target, method, "".join(body), {"Content-Type": "application/json"})
        assert response.status == 200, line


def test_metric_names_types_and_labels(tmp_path):
    metrics = scrape_every_metric(tmp_path)

    def describe(name, kind):
        samples = metrics.select(f"{name}_count" if kind == "histogram" else name)
        return " ".join([name, kind, *sorted({label for sample in samples for label in sample.labels})])

    assert sorted(describe(*family) for family in metrics.types.items()) == listed("metrics.txt")


def field_paths(value, path):
    if isinstance(value, dict):
        return {found for key, inner in value.items() for found in field_paths(inner, f"{path}.{key}")}
    if isinstance(value, list) and value:
        return {found for inner in value for found in field_paths(inner, f"{path}[]")}
    return {path}


def test_json_fields(start_daemon, park, tmp_path):
    daemon = start_daemon("--min-threads=1", "--max-threads=2", f"--state-dir={tmp_path}")
    park(daemon, "/work/sleep?ms=60000", 4)

    def missing():
        found = set()
        for route in ("status", "history", "episodes", "episodes/1", "recorded", "sources", "stacks"):
            found |= field_paths(json.loads(request(daemon.admin_port, f"/api/{route}").body), route)
        return set(listed("fields.txt")) - found

    eventually(missing, lambda fields: not fields)
