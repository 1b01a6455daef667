"""OpenAI's Agents SDK, with rosh behind its shell tool: python openai_agents.py MODEL QUESTION"""

import sys

from agents import Agent, Runner, ShellCommandRequest, ShellTool

import rosh

shell = rosh.Shell(".")


async def execute(request: ShellCommandRequest) -> str:
    action = request.data.action
    timeout = (action.timeout_ms or 60_000) / 1000
    return "\n".join([(await shell.arun(line, timeout)).text for line in action.commands])


model, question = sys.argv[1:]
tools = [ShellTool(executor=execute)]
agent = Agent(name="Reader", model=model, instructions=shell.instructions(), tools=tools)
print(Runner.run_sync(agent, question).final_output)
