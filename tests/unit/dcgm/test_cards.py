import re

import pytest

from migburn.identity import _slices_of
from migprobe.dcgm import cards


@pytest.mark.parametrize(
    ("profile", "size"),
    [
        ("4g.40gb", 4),
        ("1g.23gb", 1),
        ("1g.24gb+gfx", 1),
        ("1c.3g.40gb", 3),
        ("2g", 2),
        ("40gb", None),
        ("", None),
    ],
)
def test_a_profile_has_the_same_size_in_python_and_in_promql(profile, size):
    assert cards.size_of(profile) == size
    matched = [each for each in cards.SIZES if re.fullmatch(cards.size_pattern(each), profile)]
    assert matched == ([size] if size else [])


@pytest.mark.parametrize(
    ("model", "lacks"),
    [
        ("NVIDIA RTX 4090", True),
        ("nvidia geforce rtx 3090", True),
        ("NVIDIA GeForce ...", True),
        ("Tesla P100-PCIE-16GB", True),
        ("NVIDIA GeForce RTX 5090", False),
        ("NVIDIA RTX PRO 6000 Blackwell", False),
        ("NVIDIA RTX A4000", False),
        ("Tesla T4", False),
    ],
)
def test_cards_with_no_profiling(model, lacks):
    assert cards.has_no_profiling(model) is lacks


def test_a_vgpu_is_known_in_either_case():
    models = ("GRID A100-4C", "nvidia a10-24q", "NVIDIA A100-SXM4-80GB")
    assert list(map(cards.is_vgpu, models)) == [True, True, False]


@pytest.mark.parametrize("name", ["A30", "RTX PRO 6000 Blackwell", "A100-SXM4", "H200", "B200"])
def test_the_burner_which_stands_alone_knows_the_same_sizes(name):
    assert cards.slices_of(f"NVIDIA {name}") == _slices_of(f"NVIDIA {name}")
