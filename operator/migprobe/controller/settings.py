"""What the chart tells the operator. None of it can be chosen in a probe."""

from typing import Any

from pydantic import ConfigDict

from migprobe.api.evidence import Cadence
from migprobe.api.model import Model
from migprobe.judge.cadence import settle_time
from migprobe.planner.budget import Budget
from migprobe.planner.plan import Policy
from migprobe.prometheus.access import PrometheusSettings, Seconds

SETTINGS_VARIABLE = "MIGPROBE_SETTINGS"


class BurnerSettings(Model):
    image: str
    image_pull_policy: str = "IfNotPresent"
    image_pull_secrets: list[dict[str, str]] = []
    service_account_name: str
    priority_class_name: str
    runtime_class_name: str = ""
    scheduler_name: str = ""
    tolerations: list[dict[str, Any]] = []
    resources: dict[str, dict[str, Any]] = {}
    pod_labels: dict[str, str] = {}
    pod_annotations: dict[str, str] = {}
    pod_security_context: dict[str, Any] = {}
    start_timeout: Seconds


class Settings(Model):
    # A refused URL may hold a password.
    model_config = ConfigDict(hide_input_in_errors=True)

    namespace: str
    prometheus: PrometheusSettings
    prometheus_digest: str = ""
    """Of the chart's values for it. It tells this operator's survey from a predecessor's."""
    queries_enabled: bool = True
    collect_interval: Seconds
    scrape_interval: Seconds
    burner: BurnerSettings
    budget: Budget = Budget()
    paused: bool = False
    node_label: bool = False
    dra_enabled: bool = False
    port: int = 8080
    lease_duration: Seconds = 30

    @property
    def cadence(self) -> Cadence:
        return Cadence(collect_seconds=self.collect_interval, scrape_seconds=self.scrape_interval)

    @property
    def policy(self) -> Policy:
        settle_seconds = 2 * settle_time(self.cadence)
        return Policy(self.budget.runs, settle_seconds, self.paused, self.dra_enabled)
