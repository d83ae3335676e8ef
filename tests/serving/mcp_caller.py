"""Lists and calls every tool with whichever official MCP client is installed, 1.x or current, and prints JSON."""

import asyncio
import json
import os
import sys
from importlib.metadata import version

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client


async def main(target, calls):
    # The server must not inherit the path that may put the 1.x client first.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    stdio = StdioServerParameters(command=sys.executable, args=["-m", "redisnav", "mcp"], env=environment)
    transport = stdio_client(stdio) if target == "stdio" else streamable_http_client(target)
    async with transport as (incoming, outgoing, *_), ClientSession(incoming, outgoing) as session:
        instructions = (await session.initialize()).instructions
        tools = [tool.model_dump(by_alias=True) for tool in (await session.list_tools()).tools]
        results = {
            name: (await session.call_tool(name, given)).model_dump(by_alias=True) for name, given in calls.items()
        }
    print(json.dumps({"client": version("mcp"), "instructions": instructions, "tools": tools, "results": results}))


asyncio.run(main(sys.argv[1], json.loads(sys.argv[2])))
