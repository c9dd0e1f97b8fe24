import pytest
from hypothesis import settings

from migsandbox.programs import find_programs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def programs():
    return find_programs()
