"""What has been released is kept for good. The lists in tests/program/released may grow, and never shrink."""
import json
import re
import tomllib

from harness import REPOSITORY, eventually, request, run_poolwatch

RELEASED = REPOSITORY / "tests/program/released"


def listed(name):
    return (RELEASED / name).read_text().splitlines()


def test_commands_and_flags():
    commands = re.findall(r"^  ([a-z-]+)  ", run_poolwatch("--help").stdout.split("Subcommands:")[1], re.M)
    flags = [f"{command} {flag}" for command in commands
             for flag in re.findall(r"^  (-\S+)", run_poolwatch(command, "--help").stdout, re.M)]
    assert sorted(flag for flag in flags if not flag.startswith("check-config")) == listed("flags.txt")
    assert all(flag.replace("serve ", "check-config ") in flags for flag in flags)


def test_config_keys():
    expected = tomllib.loads((RELEASED / "every_key.toml").read_text())
    del expected["admin"]["token"]
    printed = run_poolwatch("check-config", "--config", RELEASED / "every_key.toml").stdout
    assert tomllib.loads(printed) == expected


def test_routes(start_daemon):
    daemon = start_daemon()
    ports = {"work": daemon.port, "admin": daemon.admin_port}
    for line in listed("routes.txt"):
        port, method, target, *body = line.split()
        response = request(ports[port], target, method, "".join(body), {"Content-Type": "application/json"})
        assert response.status == 200, line


def test_metric_names_types_and_labels(start_daemon):
    daemon = start_daemon("--names=net9,net9-total,legacy,otel-net8,dotnet-monitor")
    daemon.get("/work/noop")
    assert daemon.get("/work/noop").status == 200  # By now the first has been counted.
    metrics = daemon.metrics()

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


def test_json_fields(start_daemon, park):
    daemon = start_daemon("--min-threads=1", "--max-threads=2")
    park(daemon, "/work/sleep?ms=60000", 4)

    def missing():
        found = set()
        for route in ("status", "history", "episodes"):
            found |= field_paths(json.loads(request(daemon.admin_port, f"/api/{route}").body), route)
        return set(listed("fields.txt")) - found

    eventually(missing, lambda fields: not fields)
