"""A Kubernetes node, imitated with namespaces, cgroups, mounts and folders. It needs root.

    with Node() as node:
        pod = node.pod("checkout", version="2.0.0")
        pod.replay()                                  # Starved for good. pod.service() is a real .NET.
        daemon = start_daemon(command="attach", wrapper=node.daemon_set())

A daemon on the node sees only the node's processes. All share the machine's network. The names follow the
kubelet's kuberuntime and cm packages, containerd's getCgroupsPath and CRI-O's cgmgr.
"""
import contextlib
import os
import random
import shlex
import shutil
import signal
import subprocess
import tempfile
import uuid
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .dotnet import Service
from .replay import Replay
from .waiting import eventually

# Passes signals and the exit code between a test and a process in another pid namespace.
RELAY = ("timeout", "--foreground", "--preserve-status", "0")
DIES_WITH_PARENT = ("setpriv", "--pdeathsig=KILL")


def own_cgroup() -> Path | None:
    """Our folder in the hierarchy of version 2."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    paths = [line[4:] for line in Path("/proc/self/cgroup").read_text().splitlines() if line[:3] == "0::"]
    return next((Path(mount[1], path) for mount in mounts if mount[2] == "cgroup2" for path in paths), None)


def can_imitate_node() -> bool:
    cgroup = own_cgroup()
    trial = ["unshare", "--pid", "--fork", "--mount-proc", "--cgroup", "--uts", "true"]
    return bool(cgroup and os.access(cgroup, os.W_OK)) and subprocess.run(trial).returncode == 0


def children(pid: int) -> list[int]:
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def innermost(pid: int) -> int:
    """The program that a chain of wrappers has started."""
    while below := children(pid):
        pid = below[0]
    return pid


def shell(*commands: Sequence[object]) -> list[str]:
    """A wrapper that runs these commands first."""
    return ["sh", "-c", " && ".join([*(shlex.join(map(str, words)) for words in commands), 'exec "$@"']), "-"]


def joining(cgroup: Path) -> list[str]:
    return ["sh", "-c", 'echo 0 >"$0/cgroup.procs" && exec "$@"', str(cgroup)]


def remove_cgroup(cgroup: Path) -> None:
    """Once its processes have ended, with those below it."""
    eventually(lambda: "populated 0" in (cgroup / "cgroup.events").read_text())
    for folder, _, _ in os.walk(cgroup, topdown=False):
        os.rmdir(folder)


class Node:
    """`runtime` is "containerd" or "cri-o", and `driver` is "systemd" or "cgroupfs"."""

    def __init__(self, runtime: str = "containerd", driver: str = "systemd") -> None:
        self.runtime, self.driver = runtime, driver
        self.folder = Path(tempfile.mkdtemp())  # Short, for the sockets' addresses.
        self.logs = self.folder / "log/pods"
        self.logs.mkdir(parents=True)
        self.cgroup = (own_cgroup() or Path()) / f"poolwatch-node-{uuid.uuid4().hex[:8]}"
        self.cgroup.mkdir()
        self.pods: list[Pod] = []
        # Its first process ends when its input is closed, and takes all the others with it.
        self._init = subprocess.Popen(
            [*joining(self.cgroup), "unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "--cgroup",
             *shell(["mount", "--bind", self.logs.parent, "/var/log"], ["echo"]), "sh", "-c", "cat; :"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._init.stdout and self._init.stdout.readline() == b"\n"
        self.pid = children(self._init.pid)[0]

    def __enter__(self) -> "Node":
        return self

    def __exit__(self, *_: object) -> None:
        for pod in self.pods:
            pod.stop()
        self._init.communicate()
        remove_cgroup(self.cgroup)
        shutil.rmtree(self.folder)

    def pod(self, workload: str, namespace: str = "shop", version: str = "", **options: Any) -> "Pod":
        """One of a Deployment, unless it is given a `name`. It has no process yet."""
        self.pods.append(Pod(self, workload, namespace, version, **options))
        return self.pods[-1]

    def daemon_set(self, mounts_logs: bool = True, has_cgroup_namespace: bool = True) -> list[str]:
        """A wrapper for a container with hostPID. Only cgroups of version 1 give it no cgroup namespace."""
        pod = self.pod("poolwatch", "monitoring", name=f"poolwatch-{random_ending()}")
        return pod.guest("poolwatch", self.pid, mounts_logs, has_cgroup_namespace)

    def unit(self, name: str) -> tuple[str, ...]:
        """A wrapper for a process of the node itself, in system.slice."""
        cgroup = self.cgroup / "system.slice" / name
        cgroup.mkdir(parents=True, exist_ok=True)
        return tuple(self.entering(cgroup, self.pid))

    def entering(self, cgroup: Path, pids_of: int) -> list[str]:
        """A wrapper that keeps its working folder, which entering a mount namespace would change."""
        enter = shlex.join(["nsenter", "--no-fork", f"--target={self.pid}", "--mount", "--cgroup",
                            f"--pid=/proc/{pids_of}/ns/pid", *RELAY, *DIES_WITH_PARENT])
        return [*joining(cgroup), "sh", "-c", f'exec {enter} env -C "$PWD" "$@"', "-"]


def random_ending() -> str:
    return "".join(random.choices("bcdfghjklmnpqrstvwxz2456789", k=5))


class Pod:
    """`qos` is "burstable", "besteffort" or "guaranteed". `version` is given as OpenTelemetry's variable."""

    def __init__(
        self, node: Node, workload: str, namespace: str, version: str, name: str = "", qos: str = "burstable"
    ) -> None:
        self.workload, self.namespace, self.version = workload, namespace, version
        template_hash = str(zlib.crc32(f"{workload}{version}".encode()) | 1 << 30)
        letters = template_hash.translate(str.maketrans("0123456789", "456789bcdf"))
        self.name = name or f"{workload}-{letters}-{random_ending()}"
        self.uid = str(uuid.uuid4())
        self.logs = node.logs / f"{namespace}_{self.name}_{self.uid}"
        self._node = node
        self._folder = node.folder / "kubelet/pods" / self.uid
        self._running: list[Replay | Service] = []
        self._stack = contextlib.ExitStack()
        levels = ["kubepods", *([] if qos == "guaranteed" else [qos]), f"pod{self.uid}"]
        if node.driver == "systemd":
            levels = ["-".join(level.replace("-", "_") for level in levels[:depth + 1]) + ".slice"
                      for depth in range(len(levels))]
        self._cgroup = node.cgroup.joinpath(*levels)
        for folder in (self.logs, self._folder, self._cgroup):
            folder.mkdir(parents=True)

    def source(self, program: str = "Shop", container: str = "app") -> str:
        """The name that a daemon on the node gives to its process."""
        return f"{self.namespace}/{self.name}/{container}/{program}"

    def replay(
        self, program: str = "Shop", container: str = "app", env: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Replay:
        """Starts a container with a Replay. Its `pid` is as the test sees it."""
        replay = Replay(self._scratch(), program, wrapper=self.wrapper(container, env), **options)
        self._start(replay)
        return replay

    def service(self, runtime: int = 9, container: str = "app", **options: Any) -> Service:
        """Starts a container with a real .NET. The options are those of Service."""
        service = Service(self._scratch(), runtime, wrapper=self.wrapper(container), **options)
        self._start(service)
        return service

    def wrapper(self, container: str = "app", env: Mapping[str, str] | None = None) -> tuple[str, ...]:
        """Makes a new container with pids of its own, and gives the wrapper that runs a program in it."""
        version = {"OTEL_RESOURCE_ATTRIBUTES": f"service.version={self.version}"} if self.version else {}
        variables = {"HOSTNAME": self.name, **version, **(env or {})}
        return (*self._container(container, self._node.pid, ["--pid", "--fork", "--kill-child", "--cgroup"]),
                "env", *(f"{name}={value}" for name, value in variables.items()))

    def sidecar(self, has_cgroup_namespace: bool = True) -> list[str]:
        """A wrapper for a container that shares the pids of the first one that runs."""
        return self.guest("poolwatch", self._running[0].pid, False, has_cgroup_namespace)

    def guest(self, container: str, pids_of: int, mounts_logs: bool, has_cgroup_namespace: bool) -> list[str]:
        """A wrapper for a container in the pid namespace of another process."""
        return self._container(container, pids_of, ["--cgroup"] if has_cgroup_namespace else [], mounts_logs)

    def stop(self) -> None:
        """Kills its containers. The pod stays, so that they can be started again."""
        for running in self._running:
            if running.process.poll() is not None:
                continue
            # The relay's child is unshare, which takes the program with it.
            for child in children(running.process.pid):
                os.kill(child, signal.SIGKILL)
            running.process.wait()
        self._running.clear()
        self._stack.close()

    def delete(self) -> None:
        self.stop()
        remove_cgroup(self._cgroup)
        shutil.rmtree(self.logs)
        shutil.rmtree(self._folder)
        self._node.pods.remove(self)

    def _scratch(self) -> Path:
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory(dir=self._node.folder)))

    def _start(self, program: Replay | Service) -> None:
        self._stack.enter_context(program)
        program.pid = innermost(program.process.pid)
        self._running.append(program)

    def _container(
        self, name: str, pids_of: int, namespaces: list[str], mounts_logs: bool = False
    ) -> list[str]:
        # With systemd, CRI-O's crun moves the process one cgroup further down.
        leaf = {("containerd", "cgroupfs"): "{}", ("containerd", "systemd"): "cri-containerd-{}.scope",
                ("cri-o", "cgroupfs"): "crio-{}", ("cri-o", "systemd"): "crio-{}.scope/container"}
        cgroup = self._cgroup / leaf[self._node.runtime, self._node.driver].format(os.urandom(32).hex())
        cgroup.mkdir(parents=True)
        (self.logs / name).mkdir(exist_ok=True)
        (self.logs / name / "0.log").touch()
        termination_log = self._folder / "containers" / name / os.urandom(4).hex()
        termination_log.parent.mkdir(parents=True, exist_ok=True)
        termination_log.touch()
        # Its /var/log hides the node's, and has its terminationMessagePath, since /dev is the machine's.
        own_logs = self._folder / f"log-{termination_log.name}"
        (own_logs / "pods").mkdir(parents=True)
        (own_logs / "termination-log").touch()
        mounts: list[Sequence[object]] = [
            ["mount", "--bind", own_logs, "/var/log"],
            ["mount", "--bind", termination_log, "/var/log/termination-log"],
            *([["mount", "--bind", "-o", "ro", self._node.logs, "/var/log/pods"]] if mounts_logs else [])]
        return [*self._node.entering(cgroup, pids_of), "unshare", "--mount-proc", "--uts", *namespaces,
                *shell(*mounts, ["hostname", self.name[:63]])]
