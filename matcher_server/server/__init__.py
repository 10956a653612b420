"""The protocol, its one request handler, and the transports that carry it."""
