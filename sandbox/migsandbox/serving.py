"""The HTTP servers of the stand-ins. Usage: python -m migsandbox.serving SETTINGS_JSON

Run so, it serves every node's exporter. They have a process to themselves, so that a busy kubelet
delays no scrape.
"""

import asyncio
import ssl
import sys
from collections.abc import Mapping

from aiohttp import web

from migsandbox.agent_settings import AgentSettings
from migsandbox.exporter import Exporter
from migsandbox.holders import Holders
from migsandbox.loopback import LOOPBACK


async def main(settings: AgentSettings) -> None:
    folder, interval = settings.kubeconfig.parent, settings.collect_seconds
    exporters = {n.name: Exporter(n, folder, Holders(folder, n), interval) for n in settings.nodes}
    await serve_metrics(exporters, settings.exporter_port)
    await asyncio.Future()


async def serve_metrics(exporters: Mapping[str, Exporter], port: int) -> None:
    async def metrics(request: web.Request) -> web.Response:
        if (page := exporters[request.match_info["node"]].page()) is None:
            raise web.HTTPServiceUnavailable
        return web.Response(body=page, content_type="text/plain")

    async def index(_: web.Request) -> web.Response:
        return web.Response(text="".join(f"/{node}/metrics\n" for node in exporters))

    await listen([web.get("/", index), web.get("/{node}/metrics", metrics)], port)


async def listen(routes: list[web.RouteDef], port: int, tls: ssl.SSLContext | None = None) -> None:
    application = web.Application()
    application.add_routes(routes)
    runner = web.AppRunner(application, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, LOOPBACK, port, ssl_context=tls).start()


if __name__ == "__main__":
    asyncio.run(main(AgentSettings.model_validate_json(sys.argv[1])))
