import os
import time

import pytest

from migsandbox.nodes import Node
from migsandbox.sandbox import running_sandbox
from tests.support.cluster import Cluster

FIVE_MEASUREMENTS_S = 150


@pytest.mark.skipif(not os.environ.get("SLOW"), reason="takes 6 minutes: set SLOW=1")
@pytest.mark.timeout(900)
def test_a_probe_passes_at_the_exporters_default_cadence(programs):
    with running_sandbox(programs, [Node("spare")], 30, 15) as sandbox:
        # Wrong on purpose: the operator has to measure them.
        sandbox.install_chart("exporter.collectInterval=5s", "exporter.scrapeInterval=5s")
        time.sleep(FIVE_MEASUREMENTS_S)
        cluster = Cluster(sandbox)
        cluster.apply("default")
        cluster.until(lambda: "verdict" in cluster.get("uprobe", "default")["status"], 400)
        status = cluster.status("default")
    evidence = status["evidence"]
    print(
        f"Verdict {time.time() - evidence['burner']['phases'][0]['start']:.0f} s after load start"
    )
    assert status["verdict"] == "Passed", status
    assert evidence["cadence"] == {"collectSeconds": 30, "scrapeSeconds": 15, "measured": True}
