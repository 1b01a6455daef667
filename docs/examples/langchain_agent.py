"""LangChain, with rosh as a tool: python langchain_agent.py PROVIDER:MODEL QUESTION"""

import sys

from langchain.agents import create_agent
from langchain.tools import tool

import rosh

shell = rosh.Shell(".")


@tool(description=shell.instructions())
def bash(command: str) -> str:
    return shell.run(command, timeout=60).text


model, question = sys.argv[1:]
state = create_agent(model, tools=[bash]).invoke({"messages": [("user", question)]})
print(state["messages"][-1].text)
