"""Reading and writing users' tables. Every command goes through here."""

from matcher_server.tables.columns import find_column, free_name
from matcher_server.tables.options import ReadOptions
from matcher_server.tables.reading import TableLike, as_table, read_chunks, read_table
from matcher_server.tables.writing import (
    check_formats,
    check_outputs,
    whole_file,
    whole_folder,
    write_table,
    write_tables,
)

__all__ = [
    "ReadOptions",
    "TableLike",
    "as_table",
    "check_formats",
    "check_outputs",
    "find_column",
    "free_name",
    "read_chunks",
    "read_table",
    "whole_file",
    "whole_folder",
    "write_table",
    "write_tables",
]
