"""`migprobe operator`"""

import logging
import os

from migprobe.cli.exit_codes import give_up

VARIABLE = "MIGPROBE_SETTINGS"


def operator() -> None:
    """Run the operator. The Helm chart starts it, and gives it its settings."""
    import asyncio

    from kubernetes.aio.config import ConfigException
    from pydantic import ValidationError

    from migprobe.api.model import first_problem
    from migprobe.controller.main import serve
    from migprobe.controller.settings import Settings

    if VARIABLE not in os.environ:
        give_up(f"{VARIABLE} is not set. Install the Helm chart, which sets it.")
    try:
        settings = Settings.model_validate_json(os.environ[VARIABLE])
    except ValidationError as error:
        give_up(f"{VARIABLE} is invalid: {first_problem(error)}")
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    # kopf logs a line for every event that it hands over.
    logging.getLogger("kopf.objects").setLevel(logging.WARNING)
    try:
        asyncio.run(serve(settings))
    except ConfigException as error:
        give_up(f"no credentials from KUBECONFIG or a ServiceAccount: {error}")
