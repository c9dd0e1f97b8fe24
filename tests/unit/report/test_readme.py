import json
import re

import pytest
from typer.testing import CliRunner

from migprobe.api.evidence import Evidence
from migprobe.cli import app
from migprobe.judge import judge
from scripts.write_plot import PLOT, ROOT, RUN, plot


@pytest.mark.wording
def test_the_readmes_plot_is_current():
    assert PLOT.read_text() == plot(), "Run `make plot`."
    assert f"({PLOT.relative_to(ROOT)})" in (ROOT / "README.md").read_text()


def test_its_stored_run_still_gets_its_verdict():
    status = json.loads(RUN.read_text())["status"]
    assert judge(Evidence.model_validate(status["evidence"])).reason == status["reason"]


@pytest.mark.wording
def test_the_readmes_verdict_is_what_the_terminal_shows():
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert shown.split() == CliRunner().invoke(app, ["judge", str(RUN)]).stdout.split()
