"""Another tool's tracing session with a .NET process. It owes nothing to the code under test."""
import socket
import struct
import threading
import uuid
from pathlib import Path
from typing import NamedTuple


class Provider(NamedTuple):
    name: str
    keywords: int = 0
    arguments: str = ""
    level: int = 4


RUNTIME = "Microsoft-Windows-DotNETRuntime"
SAMPLER = Provider("Microsoft-DotNETCore-SampleProfiler")
# What `dotnet-trace collect` asks for: by default, by default until 2025, and in the tutorial on starvation.
PROFILES = {
    "default": [SAMPLER, Provider(RUNTIME, 0x100003801D)],
    "cpu-sampling": [SAMPLER, Provider(RUNTIME, 0x14C14FCCBD)],
    "waits": [Provider(RUNTIME, 0x40000000000, level=5)],
}


def event_counters(seconds: float) -> Provider:
    """As dotnet-monitor asks."""
    return Provider("System.Runtime", 0, f"EventCounterIntervalSec={seconds}")


def meters(seconds: float = 1, histograms: int = 10, names: str = "System.Runtime") -> Provider:
    """By default, as dotnet-counters asks on .NET 9."""
    return Provider("System.Diagnostics.Metrics", 2,
                    f"SessionId=SHARED;Metrics={names};RefreshInterval={seconds};MaxTimeSeries=1000;"
                    f"MaxHistograms={histograms};ClientId={uuid.uuid4()}")


class Tracing:
    """`folder` has the socket of the process."""

    def __init__(self, folder: Path, *providers: Provider, rundown: bool = False) -> None:
        def text(value: str) -> bytes:
            return struct.pack("<I", len(value) + 1) + f"{value}\0".encode("utf-16-le")

        self._folder = folder
        self._content = bytearray()
        wanted = struct.pack("<II?I", 256, 1, rundown, len(providers))
        for name, keywords, arguments, level in providers:
            wanted += struct.pack("<QI", keywords, level) + text(name) + text(arguments)
        self._stream, self._session = self._call(3, wanted)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def count(self, text: str) -> int:
        """How often the stream has held this text so far."""
        return self._content.count(text.encode("utf-16-le"))

    def stop(self) -> bytes:
        """Gives the whole stream."""
        self._call(1, self._session)[0].close()
        self._reader.join()
        return bytes(self._content)

    def _read(self) -> None:
        with self._stream:
            while piece := self._stream.recv(1 << 16):
                self._content += piece

    def _call(self, command: int, payload: bytes) -> tuple[socket.socket, bytes]:
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(str(next(self._folder.glob("dotnet-diagnostic-*"))))
        header = b"DOTNET_IPC_V1\0" + struct.pack("<HBBH", 20 + len(payload), 2, command, 0)
        connection.sendall(header + payload)
        return connection, connection.recv(28, socket.MSG_WAITALL)[20:]
