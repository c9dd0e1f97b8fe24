import pytest
from hypothesis import given
from hypothesis import strategies as st

from migprobe.api.model import one_line, seconds


@given(st.integers(0, 9999), st.integers(0, 9999))
def test_durations_add_up(minutes, rest):
    assert seconds(f"{minutes}m{rest}s") == seconds(f"{minutes}m") + seconds(f"{rest}s")
    assert seconds(f"{minutes}m{rest}s") == 60 * minutes + rest


@pytest.mark.parametrize("text", ["", "60", "1d", "1.5m", "-5s", "5s1m", "500ms", "5s\n"])
def test_other_durations_are_refused(text):
    with pytest.raises(ValueError, match="such as 90s"):
        seconds(text)


@given(st.text(st.characters()), st.integers(10, 50))
def test_outside_text_becomes_one_short_printable_line(text, limit):
    line = one_line(text, limit)
    assert line.isprintable()
    assert len(line.encode()) <= limit
    assert one_line(line, limit) == line


def test_ordinary_text_is_kept():
    assert one_line("image «x»\r\n  not found", 100) == "image «x» not found"
