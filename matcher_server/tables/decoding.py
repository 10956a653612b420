"""Turns a text file in any encoding into blocks of whole UTF-8 lines."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import chardet

from matcher_server.model.errors import InputError
from matcher_server.tables.remarks import FileRemarks

BLOCK_BYTES = 4 << 20
SAMPLE_LINES = 500
FOOTER_BYTES = 1 << 14
READABLE = "we read CSV, TSV, xlsx, Parquet, JSON Lines and SAP's lists"
# What Windows, Excel and SAP write. Each further candidate, Mac Roman above all, takes files from these.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp850"),
    *("cp932", "cp949", "gb18030", "big5"),
)
# After a high byte, what looks like a capital may be the second half of a Chinese or Japanese character.
_CAPITALS = re.compile(rb"(?<![\x80-\xff])[A-Z]+")


def utf8_blocks(file: IO[bytes], encoding: str | None, remarks: FileRemarks) -> Iterator[bytes]:
    """The file from its start. Every block ends with a line break, the last one too."""
    rest = b""
    for block in _as_utf8(file, encoding, remarks):
        # A final CR may be the first half of a CRLF.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield rest + memoryview(block)[:end]
            rest = b""
        rest += block[end:]
    if rest:
        yield rest + b"\n"


def with_last(blocks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Each block, and whether it is the last. That one is long enough to hold any footer whole."""
    held, following = next(blocks, b""), next(blocks, b"")
    for block in blocks:
        yield held, False
        held, following = following, block
    if len(following) < FOOTER_BYTES:
        yield held + following, True
    else:
        yield from ((held, False), (following, True))


def _as_utf8(file: IO[bytes], stated: str | None, remarks: FileRemarks) -> Iterator[bytes]:
    encoding = stated or chardet.detect(_sample(file), include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"not a table; {READABLE}")
    if not stated and not encoding.lower().startswith("utf"):
        remarks.guessed_encoding = encoding
    try:
        "x".encode(encoding)
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, utf-16 or cp1252") from None
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in _blocks(file):
            text = decoder.decode(block)
            yield block if encoding == "utf-8" else text.encode()
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        position = file.tell() - len(error.object) + error.start
        file.seek(0)
        line = file.read(position).count(b"\n") + 1
        raise InputError(
            f"line {line}: not {encoding}; give the right --encoding, or save as UTF-8"
        ) from None
    except UnicodeError:
        raise InputError(f"not {encoding}; give the right --encoding, or save as UTF-8") from None


def _sample(file: IO[bytes]) -> bytes:
    """The first lines that are more than plain ASCII, which reads the same in every encoding but UTF-16."""
    block = next((block for block in _blocks(file) if _tells_encoding(block)), b"")
    lines = io.BytesIO(block + file.readline(1 << 16))  # A letter that is cut in two would look foreign.
    sample = b"".join(islice((line for line in lines if _tells_encoding(line)), SAMPLE_LINES))
    # chardet has learnt from prose, and takes names in capitals for Arabic.
    return _CAPITALS.sub(lambda capitals: capitals[0].lower(), sample[: chardet.DEFAULT_MAX_BYTES + 1])


def _tells_encoding(text: bytes) -> bool:
    return not text.isascii() or b"\0" in text


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while block := file.read(BLOCK_BYTES):
        yield block
