"""`migprobe status`"""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from migprobe.cli.exit_codes import BY_VERDICT
from migprobe.cli.kube import Context, Kubeconfig, in_cluster
from migprobe.cli.output import Output, show_as

if TYPE_CHECKING:
    from migprobe.kube.cluster import Cluster


def status(
    output: Annotated[Output, typer.Option("--output", "-o")] = Output.TEXT,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Show every probe, and what does not pass, by cause.

    Example: migprobe status --context production

    Exit code: 0 all Passed, 1 any Failed, 3 anything else or no probe, 2 usage or set-up error.
    """
    from migprobe.api.resources import UtilizationProbe
    from migprobe.client.overview import overview
    from migprobe.client.views import overview_view
    from migprobe.kube.cluster import collection

    async def probes(cluster: "Cluster") -> list[UtilizationProbe]:
        bodies = cluster.each(collection(UtilizationProbe))
        return [UtilizationProbe.model_validate(body) async for body in bodies]

    found = overview(in_cluster(kubeconfig, context, probes), time.time())
    show_as(output, found.to_wire(), overview_view(found))
    raise typer.Exit(BY_VERDICT[found.verdict])
