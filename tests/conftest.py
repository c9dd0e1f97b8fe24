import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--real-node", action="store_true", help="run tests/node, which needs root")


@pytest.fixture(scope="session")
def programs():
    """The folder with Kubernetes, Helm and Prometheus."""
    # Not at the top, so that the GPU tests run without the sandbox's libraries.
    from migsandbox.programs import find_programs

    return find_programs()
