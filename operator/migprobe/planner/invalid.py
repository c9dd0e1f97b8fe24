"""The error for a spec that cannot be carried out."""

from migprobe.api.status import StalledReason
from migprobe.api.wording import phrase


class InvalidSpec(Exception):
    def __init__(self, reason: StalledReason, /, **facts: object) -> None:
        """The message is the catalogue's phrase for the reason."""
        super().__init__(phrase(reason.name.lower(), **facts))
        self.reason = reason
