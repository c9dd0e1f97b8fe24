"""The wall clock. Waits and deadlines use the event loop's clock instead."""

from collections.abc import Callable
from datetime import UTC, datetime

Clock = Callable[[], float]
"""Returns Unix seconds, as `time.time` does."""


def micro_time(unix: float) -> str:
    """Kubernetes' MicroTime format."""
    return datetime.fromtimestamp(unix, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
