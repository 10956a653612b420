"""Turns a text file in any encoding into blocks of whole UTF-8 lines."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO

import chardet

from matcher_server.model.errors import InputError

BLOCK_BYTES = 4 << 20
EVIDENCE_WORDS = 5000
# What Windows, Excel and SAP write. Offered every encoding there is, chardet takes a short German file
# for MacTurkish.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(
        "cp1250",
        "cp1251",
        "cp1252",
        "cp1253",
        "cp1254",
        "cp1255",
        "cp1256",
        "iso8859-1",
        "mac-roman",
        "cp850",
    ),
    *("cp932", "cp949", "gb18030", "big5"),
)


def utf8_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """The file from its start. Every block ends with a line break, the last one too."""
    rest = b""
    for block in _as_utf8(file):
        # A final CR may be the first half of a CRLF.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if end:
            yield rest + memoryview(block)[:end]
            rest = b""
        rest += block[end:]
    if rest:
        yield rest + b"\n"


def _as_utf8(file: IO[bytes]) -> Iterator[bytes]:
    encoding = chardet.detect(_evidence(file), include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("not a table; we read CSV, TSV, xlsx, Parquet and JSON Lines")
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
        raise InputError(f"line {line}: not {encoding} like the lines above; save it as UTF-8") from None


def _evidence(file: IO[bytes]) -> bytes:
    """What chardet is shown: the first words that are not ASCII, however late they come.

    Shown whole rows, it hears mostly ids and e-mail addresses, and takes a few Russian names for French.
    """
    for block in _blocks(file):
        # Only UTF-16 and files that are not text have zero bytes, and neither has words to pick.
        if b"\0" in block:
            return block
        if not block.isascii():
            lines = (line for line in io.BytesIO(block) if not line.isascii())
            words = (word for line in lines for word in re.split(rb"[\s,;]", line) if not word.isascii())
            return b" ".join(islice(words, EVIDENCE_WORDS))
    return b""


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    while block := file.read(BLOCK_BYTES):
        yield block
