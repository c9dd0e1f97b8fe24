"""A sandbox for each file. The operator runs from the chart, with the chart's rights."""

import pytest

from migsandbox.nodes import Node
from migsandbox.sandbox import running_sandbox
from tests.support.cluster import Cluster


@pytest.fixture(scope="module")
def nodes():
    return [Node("spare")]


@pytest.fixture(scope="module")
def cluster(programs, nodes):
    with running_sandbox(programs, nodes) as sandbox:
        sandbox.install_chart("budget.runsPerNode=3")
        yield Cluster(sandbox)
