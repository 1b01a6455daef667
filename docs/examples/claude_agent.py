"""The Claude Agent SDK, with rosh as its only tool: python claude_agent.py MODEL QUESTION"""

import asyncio
import sys

from claude_agent_sdk import ClaudeAgentOptions, ResultMessage, create_sdk_mcp_server, query, tool

import rosh

shell = rosh.Shell(".")


@tool("bash", shell.instructions(), {"command": str})
async def bash(arguments):
    result = await shell.arun(arguments["command"], timeout=60)
    return {"content": [{"type": "text", "text": result.text}], "is_error": result.refused}


async def main(model, question):
    options = ClaudeAgentOptions(
        model=model,
        tools=[],  # none of the built-in ones, several of which write
        mcp_servers={"rosh": create_sdk_mcp_server("rosh", tools=[bash])},
        allowed_tools=["mcp__rosh__bash"],
    )
    async for message in query(prompt=question, options=options):
        if isinstance(message, ResultMessage):
            print(message.result)


asyncio.run(main(*sys.argv[1:]))
