"""The protocol over HTTP, with health, metrics and the OpenAPI description."""
