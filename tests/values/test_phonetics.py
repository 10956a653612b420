import pytest

from matcher_server.values.phonetics import sound


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("schmidt", "smith"),
        ("meier", "mayer"),
        ("philips", "filips"),
        ("carlsen", "karlson"),
        ("wright", "rigt"),
    ],
)
def test_names_that_sound_alike_share_a_code(left, right):
    assert sound(left) == sound(right) != ""


@pytest.mark.parametrize(("left", "right"), [("lang", "langer"), ("alt", "holt"), ("park12", "park13")])
def test_endings_onsets_and_digits_keep_codes_apart(left, right):
    assert sound(left) != sound(right)


def test_a_word_of_vowels_has_a_code_and_nothing_has_none():
    assert (sound("aio"), sound("")) == ("a", "")
