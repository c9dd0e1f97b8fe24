import pytest

from tests.support.explaining import SAVED_AS, diagnosis, gist
from tests.support.pastes import PASTES, UTIL, line


@pytest.mark.parametrize("name", PASTES)
def test_each_format_however_it_was_saved(name):
    text, gpus, slices, *reasons = PASTES[name]
    for how, save in SAVED_AS.items():
        answer = diagnosis(save(text))
        assert gist(answer) == (gpus, slices, set(reasons)), how
        assert answer.sources[0].first_unread == [], how


def test_unread_lines_are_counted_and_shown():
    (source,) = diagnosis(line(UTIL, 0) + "What is this?\n" * 7).sources
    assert (source.lines, source.unread) == (8, 7)
    assert dict(source.first_unread[0]) == {"line": 2, "text": "What is this?"}


def test_prose_is_no_row_of_a_csv():
    answer = diagnosis("$ nvidia-smi --query-gpu=name --format=csv\nname\nTesla T4\nAny idea?\n")
    assert (answer.gpus, answer.sources[0].unread) == (1, 1)
