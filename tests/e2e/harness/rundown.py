"""The stacks and the rundown of a .NET process, read without the code under test."""
import io
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from typing import Any

from .tracing import SAMPLER, Tracing


@dataclass(frozen=True)
class Method:
    start: int
    size: int
    token: int
    module: int
    type: str
    name: str
    il_map: list[tuple[int, int]]
    """Native and IL offsets."""

    def il_offset_at(self, address: int) -> int | None:
        return next((il for native, il in reversed(self.il_map) if native < address - self.start), None)


@dataclass
class Code:
    methods: list[Method] = field(default_factory=list)
    modules: dict[int, tuple[str, str]] = field(default_factory=dict)
    """The path, and the PDB's GUID in hex."""


class Reader(io.BytesIO):
    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack("<" + layout, self.read(struct.calcsize("<" + layout)))

    def varint(self) -> int:
        byte = self.read(1)[0]
        return byte if byte < 0x80 else byte & 0x7F | self.varint() << 7

    def text(self) -> str:
        return b"".join(iter(lambda: self.read(2), b"\0\0")).decode("utf-16-le")


def sample(folder: Path, seconds: float) -> tuple[set[int], Code]:
    """The addresses on its stacks, and all of its code. `folder` has its socket."""
    tracing = Tracing(folder, SAMPLER, rundown=True)
    time.sleep(seconds)
    blocks = list(_blocks(tracing.stop()))
    stacks = [block for name, block in blocks if name == b"StackBlock"]
    return {address for block in stacks for address in _addresses(block)}, _code(blocks)


def _blocks(stream: bytes) -> Iterator[tuple[bytes, bytes]]:
    reader = Reader(stream)
    reader.seek(32)
    while reader.read(3) == b"\5\5\1":
        name = reader.read(reader.unpack("8xI")[0] + 1)[:-1]
        if name == b"Trace":
            reader.read(48)
        else:
            size, = reader.unpack("I")
            reader.read(-reader.tell() % 4)
            yield name, reader.read(size)
        reader.read(1)


def _addresses(block: bytes) -> Iterator[int]:
    reader = Reader(block)
    for _ in range(reader.unpack("4xI")[0]):
        yield from reader.unpack(f"{reader.unpack('I')[0] // 8}Q")


def _records(block: bytes) -> Iterator[tuple[int, Reader]]:
    reader = Reader(block)
    reader.seek(reader.unpack("H")[0])
    metadata = size = 0
    while reader.tell() < len(block):
        flags = reader.read(1)[0]
        metadata = reader.varint() if flags & 1 else metadata
        for _ in range(3 * bool(flags & 2) + bool(flags & 4) + bool(flags & 8) + 1):
            reader.varint()
        reader.read(16 * (flags & 0x30).bit_count())
        size = reader.varint() if flags & 0x80 else size
        yield metadata, Reader(reader.read(size))


def _code(blocks: list[tuple[bytes, bytes]]) -> Code:
    def records(kind: bytes) -> Iterator[tuple[int, Reader]]:
        return (record for name, block in blocks if name == kind for record in _records(block))

    events = {}
    for _, payload in records(b"MetadataBlock"):
        metadata, provider, event = payload.unpack("I")[0], payload.text(), payload.unpack("I")[0]
        events[metadata] = event if provider.endswith("Rundown") else None

    code = Code()
    maps: dict[int, list[tuple[int, int]]] = {}
    for metadata, payload in records(b"EventBlock"):
        if events[metadata] == 150:
            method, count = payload.unpack("Q9xH")
            il, native = payload.unpack(f"{count}i"), payload.unpack(f"{count}I")
            maps = {method: sorted((pair for pair in zip(native, il) if pair[1] >= 0), key=itemgetter(0))}
        elif events[metadata] == 144:
            method, module, start, size, token = payload.unpack("QQQII4x")
            code.methods.append(
                Method(start, size, token, module, payload.text(), payload.text(), maps.pop(method, [])))
        elif events[metadata] == 154:
            module, path, _ = payload.unpack("Q16x")[0], payload.text(), payload.text()
            code.modules[module] = path, payload.unpack("2x16s")[0].hex()
    return code
