import pytest

from tests.support.victoria import running_victoria


@pytest.fixture(scope="module")
def victoria():
    with running_victoria() as store:
        yield store
