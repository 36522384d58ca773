"""Writes small recordings into a folder: in each byte order, as a file and as a pipe, plain and compressed."""

import itertools
import struct
import sys
from pathlib import Path

# These are IP, TID, TIME, CALLCHAIN, ID, CPU and PERIOD.
SAMPLE_TYPE = 0x1E7
FREQ, SAMPLE_ID_ALL = 10, 18
KERNEL_CONTEXT = 2**64 - 128
EVENT_ID = 7


def recording(order: str, is_pipe: bool, is_compressed: bool) -> bytes:
    def pack(layout: str, *values: int | bytes) -> bytes:
        return struct.pack(order + layout, *values)

    def record(kind: int, body: bytes, misc: int = 0) -> bytes:
        return pack("IHH", kind, misc, 8 + len(body)) + body

    def text(string: str) -> bytes:
        return pack("I16s", 16, string.encode())

    flags = sum(1 << (bit if order == "<" else 63 - bit) for bit in (FREQ, SAMPLE_ID_ALL))
    attr = pack("II5Q16x", 0, 64, 0, 1000, SAMPLE_TYPE, 0, flags)
    sample_id = pack("IIQQI4x", 5, 5, 20_000_000, EVENT_ID, 0)
    records = record(3, pack("II8s", 5, 5, b"spin") + sample_id)
    records += record(1, pack("IIQQQ8s", 5, 5, 0x1000, 0x1000, 0, b"/spin") + sample_id, 2)
    for index in range(40):
        fields = pack("QIIQQI4xQ", 0x1100, 5, 5, 1_000_000 * index, EVENT_ID, index % 2, 400_000)
        records += record(9, fields + pack("3Q", 2, KERNEL_CONTEXT, 0x1100), 1 + index % 2)
    for kind in (5, 6):
        records += record(kind, pack("3Q", 20_000_000 + kind, EVENT_ID, EVENT_ID) + sample_id)
    records += record(2, pack("2Q", EVENT_ID, 3) + sample_id)
    if is_compressed:
        # This is a zstd frame with one stored block, in which a mutation changes a record.
        block = (len(records) << 3 | 1).to_bytes(3, "little")
        records = record(81, b"\x28\xb5\x2f\xfd\x00\x38" + block + records)
    features = {
        4: text("6.1.0"),
        6: text("armv7l"),
        7: pack("II", 2, 2),
        11: pack("I", 4) + b"".join(map(text, ["perf", "record", "-F", "4000"])),
        12: pack("II", 1, len(attr)) + attr + pack("I", 1) + text("cycles") + pack("Q", EVENT_ID),
        16: pack("II", 1, 8) + text("armv7_cortex_a9"),
    }

    magic = pack("Q", int.from_bytes(b"PERFILE2", "little"))
    if is_pipe:
        described = b"".join(record(80, pack("Q", number) + body) for number, body in features.items())
        return magic + pack("Q", 16) + record(64, attr + pack("Q", EVENT_ID)) + described + records
    entry = attr + pack("2Q", 104, 8)
    start = 112 + len(entry)
    header = pack(
        "9Q24x", 104, len(entry), 112, len(entry), start, len(records), 0, 0, sum(1 << n for n in features)
    )
    offset, table = start + len(records) + 16 * len(features), b""
    for body in features.values():
        table += pack("2Q", offset, len(body))
        offset += len(body)
    return magic + header + pack("Q", EVENT_ID) + entry + records + table + b"".join(features.values())


for number, form in enumerate(itertools.product("<>", (False, True), (False, True))):
    Path(sys.argv[1], f"{number}.data").write_bytes(recording(*form))
