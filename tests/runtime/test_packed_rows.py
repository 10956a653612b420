"""Packed rows give back the values that they were given, loaded or added."""

import numpy as np
import pytest

from matcher_server.runtime.arrays import Column
from matcher_server.runtime.packed_rows import PackedRows

ROWS = [["ida", "", "ulm"], ["", "", "ulm"], ["ulm", "", ""], ["ida", "7", ""], ["", "", "kiel"]]


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("loaded", [0, 3, 5])
def test_every_way_to_read_gives_the_same_values(loaded, width):
    rows, positions = [row[:width] for row in ROWS], list(range(width))
    columns = [[row[at] for row in rows] for at in positions]
    packed = PackedRows([Column.of(column[:loaded]) for column in columns], loaded)
    for row in rows[loaded:]:
        packed.add(row)
    numbers = np.arange(len(rows))
    assert [packed[row] for row in range(len(packed))] == rows
    assert [packed.some(row, [0])[0] for row in numbers] == columns[0]
    assert [[packed.texts[place] for place in each] for each in packed.places(numbers, positions)] == columns
    for at, column in enumerate(columns):
        assert packed.column(at).texts() == column[:loaded]
        assert packed.are_blank(numbers, at).tolist() == [not value for value in column]
