"""A model server on loopback that takes the given seconds to answer. It prints its port."""

import asyncio
import socket
import sys

from aiohttp import web

LATENCY_S = float(sys.argv[1])


async def predict(request):
    features = (await request.json())["features"]
    await asyncio.sleep(LATENCY_S)
    return web.json_response({"label": "approve" if features["income"] > 100 * features["debt_ratio"] else "deny"})


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0), backlog=512)
    print(listener.getsockname()[1], flush=True)
    application = web.Application()
    application.router.add_post("/", predict)
    web.run_app(application, sock=listener, print=None, access_log=None)
