"""The operator's settings, which the chart passes in one environment variable."""

from pydantic import ConfigDict

from migprobe.api.model import Seconds
from migprobe.planner.settings import PlannerSettings
from migprobe.prometheus.access import PrometheusSettings

SETTINGS_VARIABLE = "MIGPROBE_SETTINGS"


class Settings(PlannerSettings):
    # A refused URL may hold a password.
    model_config = ConfigDict(hide_input_in_errors=True)

    prometheus: PrometheusSettings
    prometheus_digest: str = ""
    """A digest of the chart's prometheus values, to tell our survey from an earlier install's."""
    queries_enabled: bool = True
    node_label: bool = False
    port: int = 8080
    lease_duration: Seconds = 30
