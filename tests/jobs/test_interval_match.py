import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from matcher_server.jobs import interval
from matcher_server.model.errors import InputError
from tests.jobs.properties import seeded, text_table


def run(values, ranges, **options):
    lookup = text_table([(*bounds, str(number)) for number, bounds in enumerate(ranges)], "lo", "hi", "n")
    main = text_table([(value,) for value in values], "v")
    return interval(main, lookup, search="v", minimum="lo", maximum="hi", **options)


def test_the_talend_manuals_scenario(tmp_path):
    (tmp_path / "ranges.csv").write_text(
        "StartIP;EndIP;Country\n"
        "001.000.000.000;001.255.255.255;USA\n002.006.190.056;002.006.190.063;UK\n"
        "011.000.000.000;011.255.255.255;USA\n057.000.000.000;057.255.255.255;France\n"
        "012.063.178.060;012.063.178.063;Canada\n053.000.000.000;053.255.255.255;Germany\n"
    )
    servers = [
        {"IP": ip} for ip in ("057.010.010.010", "001.010.010.100", "057.030.030.030", "053.010.010.100")
    ]
    result = interval(servers, tmp_path / "ranges.csv", search="IP", minimum="StartIP", maximum="EndIP")
    assert result.table["Country"].to_list() == ["France", "USA", "France", "Germany"]


@pytest.mark.parametrize(
    ("bounds", "inside", "outside"),
    [
        (("9", "10"), ["9", " 10 ", "9.5", "1e1", "+9"], ["8.999999999999", "95", "-9"]),
        (("0,5", "1.200,5"), ["0,50", "1.200", "1 200,5"], ["0,49", "1.200,51"]),
        (("0.5", "1,200.5"), ["0,5", "17,25"], ["0,25", "1200,6"]),
        (("0", "2"), ["1.250", "0.125"], ["2.001"]),
        (("-5", "-1"), ["3-", "−2"], ["3"]),
        (("9007199254740993", "9007199254740993"), ["9007199254740993"], ["9007199254740992"]),
        (("9300000000000000001", None), ["9300000000000000001"], ["9300000000000000000", "5"]),
        (("2024-01-01", "2024-01-31"), ["31.01.2024", "2024-01-31T23:59:00", "5 Jan 2024"], ["01.02.2024"]),
        (("2024-01-01", "9999-12-31"), ["January 5, 2024", "20240105", "2024/1/5"], ["31-Dec-2023"]),
        (("01/02/2024", "28/02/2024"), ["03/02/2024", "13/02/2024"], ["02/03/2024"]),
        (("02/01/2024", "02/28/2024"), ["2/3/2024 1:30 PM", "2-13-2024"], ["03/02/2024"]),
        (("2024-01-01 08:00", "2024-01-01 12:00"), ["2024-01-01T13:00:00+02:00"], ["2024-01-01T12:00:01Z"]),
        (("9.0.0.0", "10.0.0.255"), ["010.000.000.010", "::ffff:9.1.1.1"], ["10.0.1.0", "::1", "100.0.0.0"]),
        (("2001:db8::", "2001:db8::ffff"), ["2001:0DB8:0:0:0:0:0:00ff"], ["2001:db8::1:0", "10.0.0.1"]),
        (("fe80::", "ffff::"), ["ff02::1"], ["::1"]),
        (("Aa", "Mz"), ["miller", "ADAMS"], ["Nolan", "17"]),
    ],
)
def test_values_compare_as_the_bounds_demand(bounds, inside, outside):
    found = run([*inside, *outside], [bounds]).table["n"].to_list()
    assert found == ["0"] * len(inside) + [None] * len(outside)


def test_adjacent_tiers_give_a_shared_bound_to_the_upper_one():
    assert run(["100"], [("100", "200"), ("0", "100")]).table["n"].to_list() == ["0"]


@pytest.mark.parametrize(
    ("values", "ranges", "message"),
    [
        (["1", "n/a", "?"], [("0", "5")], r"main table: row 2, column 'v': 'n/a' cannot .* 1 more \(row 3\)"),
        (["1"], [("0", "5"), ("6", "many")], "lookup table: row 2, column 'hi': 'many' cannot be read"),
        (["1"], [("0", "5"), ("9", "6")], "row 2, column 'lo': '9' is above its maximum, '6'"),
        (["1.234"], [("0", "5")], "'1.234' could be read in two ways; say --type decimal-point or"),
        (["0.5"], [("0", "1.000")], "lookup table: row 1, column 'hi': '1.000' could be read in two ways"),
        (["01/02/2024"], [("2024-01-01", None)], "say --type day-first or --type month-first"),
        (["01/02/24"], [("2024-01-01", None)], "cannot be read as a date"),
        (["2024-02-30"], [("2024-01-01", None)], "cannot be read as a date"),
        (["1.2.3.256"], [("1.0.0.0", None)], "cannot be read as an IP address"),
        (["1.2.3.4.5"], [("1.0.0.0", None)], "cannot be read as an IP address"),
        (["7"], [("$5", "$10")], r"'\$5' cannot be read as a number"),
        (["nan"], [("0", None)], "cannot be read as a number"),
    ],
)
def test_what_cannot_be_read_is_named_by_row(values, ranges, message):
    with pytest.raises(InputError, match=message):
        run(values, ranges)


def test_the_type_settles_what_is_ambiguous():
    assert run(["1.234"], [("0", "5")], value_type="decimal-point").counts["matched"] == 1
    assert run(["1.234"], [("0", "5")], value_type="decimal-comma").counts["matched"] == 0
    assert run(["7.5"], [("0", "1.000")], value_type="decimal-comma").counts["matched"] == 1
    assert run(["10"], [("1", "2")], value_type="text").counts["matched"] == 1


@pytest.mark.parametrize("all_matches", [False, True])
def test_unreadable_rows_can_be_set_aside(all_matches):
    result = run(["1", "n/a", "", "9"], [("0", "5")], reject_unreadable=True, all_matches=all_matches)
    assert result.table.rows() == [("1", "0"), ("", None), ("9", None)]
    assert result.rejects.rows() == [("n/a",)]
    assert result.counts == {"rows": 4, "matched": 1, "unmatched": 2, "unreadable": 1, "written": 3}


numbers = st.none() | st.integers(-3, 12)
bounds = st.tuples(numbers, numbers).map(lambda pair: pair if None in pair else sorted(pair))


@seeded
@given(
    st.lists(numbers, max_size=12), st.lists(bounds, max_size=20), st.booleans(), st.booleans(), st.booleans()
)
def test_interval_equals_trying_every_range(values, ranges, exclude_min, exclude_max, all_matches):
    closed = [(-math.inf if lo is None else lo, math.inf if hi is None else hi) for lo, hi in ranges]
    expected = []
    for value in values:
        holding = sorted(
            (-lo, hi, number)
            for number, (lo, hi) in enumerate(closed)
            if value is not None and lo + exclude_min <= value <= hi - exclude_max
        )
        expected += [str(number) for *_, number in holding[: None if all_matches else 1]] or [None]

    options = {"exclude_min": exclude_min, "exclude_max": exclude_max, "all_matches": all_matches}
    assert run(values, ranges, **options).table["n"].to_list() == expected
