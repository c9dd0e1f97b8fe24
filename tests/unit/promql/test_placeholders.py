import pytest
from hypothesis import given
from hypothesis import strategies as st

from migprobe.promql.placeholders import VARIABLE, BadPlaceholder, expand, with_stand_ins


@given(st.text())
def test_a_placeholder_cannot_leave_its_string(value):
    filled = expand('"$node"', {"node": value})[1:-1]
    assert not {'"', "'", "`", "\n", "{", "("} & set(filled)
    assert filled.encode("latin-1", "backslashreplace").decode("unicode_escape") == value


def test_a_group_reference_is_no_placeholder():
    assert expand('"$1" "${gi}"', {"gi": "3"}) == '"$1" "3"'


def test_an_unknown_placeholder_is_refused():
    with pytest.raises(BadPlaceholder):
        expand('up{job="$job"}', {"pod": "a"})


def test_stand_ins_fit_where_they_stand():
    filled = with_stand_ins('f(a{b="${c:regex}"}[$__rate_interval] offset $d )[$e:1m]')
    assert filled == f'f(a{{b="{VARIABLE}"}}[5m] offset 5m )[5m:]'
