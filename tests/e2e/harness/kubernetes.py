"""A real Kubernetes API server on loopback. It admits and stores objects; no controller or kubelet runs."""
import contextlib
import fcntl
import json
import os
import secrets
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .ports import LOOPBACK, free_port
from .waiting import PATIENCE, eventually

VERSION = "1.34"


def _installed() -> Path:
    """The folder of the programs. The first call installs them from conda-forge."""
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "poolwatch-kubernetes"
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (cache / VERSION / "bin/kube-apiserver").exists():
            subprocess.run(["micromamba", "create", "-y", "-q", "-p", cache / VERSION, "-c", "conda-forge",
                            f"kubernetes-server={VERSION}", f"kubernetes-client={VERSION}", "etcd"],
                           check=True)
    return cache / VERSION / "bin"


class Cluster:
    """kubectl as the administrator of that one server, whatever the user's own kubeconfig says."""

    def __init__(self, folder: Path, port: int, token: str) -> None:
        config = folder / "kubeconfig"
        config.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster": {
                "server": f"https://{LOOPBACK}:{port}",
                "certificate-authority": str(folder / "apiserver.crt")}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}))
        self._kubectl = [str(_installed() / "kubectl"), f"--kubeconfig={config}",
                         f"--cache-dir={folder}/cache"]

    def attempt(self, *arguments: str | Path, given: Any = None) -> subprocess.CompletedProcess[str]:
        """`given` is an object for `-f -`."""
        return subprocess.run([*self._kubectl, *arguments], input=json.dumps(given) if given else "",
                              capture_output=True, text=True, timeout=PATIENCE)

    def kubectl(self, *arguments: str | Path, given: Any = None) -> Any:
        """The object that the command prints. A warning fails the test, as an error does."""
        result = self.attempt(*arguments, "--output=json", "--warnings-as-errors", given=given)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)


@contextlib.contextmanager
def api_server(folder: Path) -> Iterator[Cluster]:
    programs, port, token = _installed(), free_port(), secrets.token_hex()
    store, peer = (f"http://{LOOPBACK}:{free_port()}" for _ in range(2))
    (folder / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    key = folder / "accounts.key"
    subprocess.run(["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key],
                   check=True)
    commands = [
        [f"{programs}/etcd", f"--data-dir={folder}/etcd", f"--listen-client-urls={store}",
         f"--advertise-client-urls={store}", f"--listen-peer-urls={peer}",
         f"--initial-advertise-peer-urls={peer}", f"--initial-cluster=default={peer}"],
        [f"{programs}/kube-apiserver", f"--etcd-servers={store}", f"--cert-dir={folder}",
         f"--bind-address={LOOPBACK}", f"--advertise-address={LOOPBACK}", f"--secure-port={port}",
         "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
         f"--token-auth-file={folder}/tokens", "--authorization-mode=RBAC",
         f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}",
         "--service-account-issuer=test",
         # It would wait for a controller to make each namespace's account.
         "--disable-admission-plugins=ServiceAccount"]]
    with contextlib.ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("wb"))
        servers = []
        for command in commands:
            servers.append(stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)))
            stack.callback(servers[-1].kill)
        cluster = Cluster(folder, port, token)

        def is_ready() -> bool:
            assert all(server.poll() is None for server in servers), (folder / "log").read_text()
            return cluster.attempt("get", "--raw=/readyz").returncode == 0

        eventually(is_ready)
        yield cluster
