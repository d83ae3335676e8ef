import pytest
from markup_fuzz import PARSERS, check


@pytest.mark.parametrize("name", PARSERS)
def test_random_markup_is_converted_and_cut(name):
    for seed in range(300):
        check(name, seed)
