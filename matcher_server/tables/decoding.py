"""Turns a text file in any encoding into blocks of whole UTF-8 lines."""

import codecs
from collections.abc import Iterator
from typing import IO

import chardet

from matcher_server.model.errors import InputError

BLOCK_BYTES = 4 << 20

# What Windows, Excel and SAP write. Offered every encoding there is, chardet takes a short German file
# for MacTurkish.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "cp949", "gb18030", "big5"),
)


def utf8_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """The file from its start. Every block ends with a line break, the last one too."""
    rest = b""
    for text in _decoded(file):
        block = rest + text.encode()
        # A final CR may be the first half of a CRLF.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        rest = block[end:]
        if end:
            yield block[:end]
    if rest:
        yield rest + b"\n"


def _decoded(file: IO[bytes]) -> Iterator[str]:
    encoding = _encoding(file)
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in _blocks(file):
            yield decoder.decode(block)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        position = file.tell() - len(error.object) + error.start
        file.seek(0)
        line = file.read(position).count(b"\n") + 1
        raise InputError(f"line {line}: not {encoding} like the lines above; save it as UTF-8") from None


def _encoding(file: IO[bytes]) -> str:
    # ASCII says nothing of the encoding, and the first umlaut may come late in a file too large to hold.
    sample = next((block for block in _blocks(file) if not block.isascii()), None) or next(_blocks(file), b"")
    encoding = chardet.detect(sample, max_bytes=BLOCK_BYTES, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("not a table; we read CSV, TSV, xlsx, Parquet and JSON Lines")
    return encoding


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while block := file.read(BLOCK_BYTES):
        yield block
