"""Cuts a stream of bytes into request lines, without ever holding much more than one request."""

from matcher_server.server import limits


class LineSplitter:
    """A line that is too long comes out at once, cut off but still too long. Its rest is skipped."""

    def __init__(self) -> None:
        self._begun = bytearray()
        self._skipping = False

    def feed(self, data: bytes) -> list[bytes]:
        *lines, rest = data.split(b"\n")
        if lines:
            if self._skipping:
                del lines[0]
                self._skipping = False
            elif self._begun:
                lines[0] = self._take() + lines[0]
        if rest and not self._skipping:
            self._begun += rest
            if len(self._begun) > limits.REQUEST_BYTES:
                lines.append(self._take())
                self._skipping = True
        return lines

    def finish(self) -> list[bytes]:
        """The last line, if the stream ended without a newline."""
        return [self._take()] if self._begun else []

    def _take(self) -> bytes:
        line = bytes(self._begun)
        self._begun.clear()
        return line
