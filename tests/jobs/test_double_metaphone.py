import pytest

from matcher_server.jobs.double_metaphone import double_metaphone


@pytest.mark.parametrize(
    ("word", "usual", "other"),
    [
        ("smith", "SM0", "XMT"),
        ("schmidt", "XMT", "SMT"),
        ("knight", "NT", "NT"),
        ("laugh", "LF", "LF"),
        ("michael", "MKL", "MXL"),
        ("bacher", "PKR", "PKR"),
        ("mccarty", "MKRT", "MKRT"),
        ("ranger", "RNJR", "RNKR"),
        ("jose", "HS", "HS"),
        ("cabrillo", "KPRL", "KPR"),
        ("filipowicz", "FLPTS", "FLPFX"),
        ("wasserman", "ASRMN", "FSRMN"),
        ("breaux", "PR", "PR"),
        ("h", "", ""),
    ],
)
def test_both_readings(word, usual, other):
    assert double_metaphone(word) == (usual, other)
