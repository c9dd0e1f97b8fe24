import re
from typing import get_args

from hypothesis import given
from hypothesis import strategies as st

from migprobe.promql.build import Operator, either, matcher, one_of, selector
from migprobe.promql.parsing import Outline

TEXT = st.text("a \"'`\\\n\t\0\x7f#$,{}\u00e9\u2028\U0001f600")


def read_back(text):
    ((found,),) = (each.matchers for each in Outline.of(selector(text, metric="up")).selectors)
    return found


@given(st.sampled_from(["=", "!="]), TEXT)
def test_any_value_is_read_back_as_it_was(operator, value):
    assert read_back(matcher("pod", operator, value)) == ("pod", operator, value)


def test_each_operator_is_read_back():
    operators = get_args(Operator)
    assert tuple(read_back(matcher("a", each, "b")).operator for each in operators) == operators


@given(st.lists(st.text('aB.*+|()[]{}^$?\\"/:-', max_size=6), min_size=1, max_size=3))
def test_one_of_matches_its_values_and_no_other(values):
    pattern = read_back(one_of("pod", values)).value
    assert all(re.fullmatch(pattern, each) for value in values for each in (value, value.lower()))
    assert not re.fullmatch(pattern, "other")


def test_either_of_nothing_is_a_query():
    assert Outline.of(either([])).parsed
