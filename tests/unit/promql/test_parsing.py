import pytest

from migprobe.promql.parsing import Outline, has_name_pattern


def test_only_what_is_inside_a_rate_is_rated():
    assert Outline.of("a * irate(b[1m]) # rate(c[1m])").rated == {"b"}


def test_of_another_dialect_only_the_selected_labels_are_known():
    outline = Outline.of('rate(a{x="1",y!="2"}) default 0')
    assert (outline.parsed, outline.selected) == (False, {("x", "1")})
    assert outline.metrics == outline.operations == set()


@pytest.mark.parametrize(
    ("promql", "found"),
    [
        ('max({__name__=~"a|b"})', True),
        ('{__name__="a",b=~"c"}', False),
        ('a # {__name__=~"b"}', False),
    ],
)
def test_a_pattern_for_the_name(promql, found):
    assert has_name_pattern(promql) is found
