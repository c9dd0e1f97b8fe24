"""`migprobe run`"""

import json
import secrets
from typing import TYPE_CHECKING, Annotated, Any

import typer

from migprobe.api.choices import DEFAULT_TOLERANCE, Coverage, Load
from migprobe.cli.exit_codes import BY_VERDICT, give_up
from migprobe.cli.kube import Context, Kubeconfig, Timeout, in_cluster, probe_name, timeout_seconds
from migprobe.cli.load_options import Hold, LoadKind, Tolerance
from migprobe.cli.output import Output, Verbose, progress, show

if TYPE_CHECKING:
    from migprobe.kube.cluster import Cluster

Repeated = list[str] | None


def run(
    resource: Annotated[
        str,
        typer.Argument(
            metavar="RESOURCE", help="Such as nvidia.com/mig-4g.40gb, 4g.40gb, 'mig-*' or gpu."
        ),
    ],
    node: Annotated[
        str | None, typer.Option(metavar="NAME", help="The node's kubernetes.io/hostname.")
    ] = None,
    selector: Annotated[
        Repeated, typer.Option("--selector", "-l", metavar="LABEL=VALUE", help="Of the nodes.")
    ] = None,
    coverage: Annotated[Coverage, typer.Option(help="Which devices.")] = Coverage.ONE_NODE,
    load: LoadKind = Load.TENSOR,
    hold: Hold = None,
    tolerance: Tolerance = DEFAULT_TOLERANCE,
    query: Annotated[
        Repeated, typer.Option(metavar="PROMQL", help="A dashboard's query to judge. Up to four.")
    ] = None,
    full_scale: Annotated[
        float, typer.Option(min=1e-9, metavar="NUMBER", help="100 for queries in percent.")
    ] = 1,
    accept: Annotated[Repeated, typer.Option(metavar="REASON", help="A known defect.")] = None,
    device_class: Annotated[
        str | None, typer.Option(metavar="NAME", help="Ask through DRA, as with mig.nvidia.com.")
    ] = None,
    schedule: Annotated[
        str | None, typer.Option(metavar="CRON", help="Makes the probe recur, in UTC.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The probe's name.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the manifest, and touch no cluster.")
    ] = False,
    timeout: Timeout = "30m",
    output: Annotated[
        Output, typer.Option("--output", "-o", help="json prints the UtilizationProbe.")
    ] = Output.TEXT,
    verbose: Verbose = False,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
) -> None:
    """Make a probe, follow it, and print its verdict. The probe stays in the cluster.

    Example: migprobe run 4g.40gb --node gpu-7

    Exit code: 0 Passed, 1 Failed, 3 Inconclusive or Skipped, 2 usage error or timeout.
    """
    import yaml
    from pydantic import ValidationError

    from migprobe.api.model import first_problem
    from migprobe.client.manifest import asked_for, manifest, name_for, selector_of

    spec: dict[str, Any] = {"coverage": coverage, "load": load, "hold": hold}
    spec |= {"tolerance": tolerance, "accept": accept or [], "schedule": schedule}
    spec["queries"] = [
        {"name": f"query-{number}", "expr": expr, "fullScale": full_scale}
        for number, expr in enumerate(query or [], 1)
    ]
    try:
        spec |= asked_for(resource, device_class)
        spec["nodeSelector"] = selector_of(selector or [], node)
        suffix = "" if dry_run else f"-{secrets.token_hex(2)}"
        body = manifest(probe_name(name or name_for(spec) + suffix), spec)
    except ValidationError as error:
        give_up(first_problem(error, within="spec"))
    except ValueError as error:
        give_up(str(error))
    if dry_run:
        as_yaml = yaml.safe_dump(body, sort_keys=False, width=10_000).rstrip()
        typer.echo(json.dumps(body, indent=2) if output is Output.JSON else as_yaml)
        return
    limit = timeout_seconds(timeout)
    probe = in_cluster(kubeconfig, context, lambda it: _create_and_follow(it, body, limit))
    show(probe, output, verbose)
    name = body["metadata"]["name"]
    typer.echo(
        f"Draw it: migprobe report {name}\nRemove it: kubectl delete uprobe {name}", err=True
    )
    raise typer.Exit(BY_VERDICT[probe["status"]["verdict"]])


async def _create_and_follow(cluster: "Cluster", body: dict[str, Any], limit: int) -> Any:
    from migprobe.api.resources import UtilizationProbe
    from migprobe.client.following import NoVerdict, follow
    from migprobe.kube.cluster import collection

    name, say = body["metadata"]["name"], progress()
    if not await cluster.create(collection(UtilizationProbe), body):
        raise NoVerdict(f"the probe {name} exists. Choose another --name, or use `migprobe wait`.")
    say(f"Made the probe {name}. It goes on if you stop waiting.")
    return await follow(cluster, name, limit, say)
