"""What the chart tells the operator. None of it can be chosen in a probe."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from migprobe.api.evidence import Cadence
from migprobe.api.model import Model, seconds

Seconds = Annotated[int, BeforeValidator(lambda value: seconds(str(value))), Field(ge=1)]


class BurnerSettings(Model):
    image: str
    image_pull_policy: str = "IfNotPresent"
    image_pull_secrets: list[dict[str, str]] = []
    service_account_name: str
    priority_class_name: str
    runtime_class_name: str = ""
    tolerations: list[dict[str, Any]] = []
    start_timeout: Seconds


class Settings(Model):
    namespace: str
    prometheus_url: str = Field(pattern=r"^https?://\S+$")
    collect_interval: Seconds
    scrape_interval: Seconds
    burner: BurnerSettings

    @property
    def cadence(self) -> Cadence:
        return Cadence(collect_seconds=self.collect_interval, scrape_seconds=self.scrape_interval)
