"""Certificates and password files, made by the tools that users make them with."""
import base64
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .ports import LOOPBACK


@dataclass(frozen=True)
class Identity:
    cert: Path
    key: Path

    def flags(self, port: str = "") -> list[str]:
        """For the work port, or with "admin-" for the admin port."""
        return [f"--{port}tls-cert={self.cert}", f"--{port}tls-key={self.key}"]


def _certify(stem: Path, *options: str | Path) -> Identity:
    made = Identity(stem.with_suffix(".crt"), stem.with_suffix(".key"))
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc",
         "-subj", f"/CN={stem.name}", "-out", made.cert, "-keyout", made.key, *options],
        check=True, capture_output=True)
    return made


class Authority:
    def __init__(self, folder: Path, name: str = "authority") -> None:
        self._folder = folder
        self._own = _certify(folder / name, "-addext", "keyUsage=keyCertSign")
        self.cert = self._own.cert

    def issue(self, name: str, hosts: str = f"IP:{LOOPBACK},DNS:localhost") -> Identity:
        """Overwrites the files of an earlier one of that name."""
        return _certify(self._folder / name, "-CA", self._own.cert, "-CAkey", self._own.key,
                        "-addext", f"subjectAltName={hosts}", "-addext", "basicConstraints=CA:FALSE")

    def client(self, identity: Identity | None = None) -> ssl.SSLContext:
        """Trusts this authority alone."""
        context = ssl.create_default_context(cafile=self.cert)
        if identity:
            context.load_cert_chain(identity.cert, identity.key)
        return context


def htpasswd(user: str, password: str, *options: str) -> str:
    """One line of a users file, with bcrypt unless the options choose another hash."""
    command = ["htpasswd", "-nb", *(options or ["-B"]), user, password]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def basic(user: str, password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}
