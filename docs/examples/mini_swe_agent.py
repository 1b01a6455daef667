"""mini-swe-agent, with rosh as its environment: python mini_swe_agent.py PROVIDER/MODEL QUESTION"""

import sys

from minisweagent.agents.default import DefaultAgent
from minisweagent.environments.local import LocalEnvironment
from minisweagent.models import get_model

import rosh

shell = rosh.Shell(".")
TASK = """{{task}}

To finish, run one line that prints COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT and then your answer."""


class RoshEnvironment(LocalEnvironment):
    def execute(self, action, cwd="", *, timeout=None):
        result = shell.run(action["command"], timeout or self.config.timeout)
        output = {"output": result.stdout + result.stderr, "returncode": result.status}
        self._check_finished(output)
        return output | {"exception_info": ""}


model, question = sys.argv[1:]
agent = DefaultAgent(
    get_model(model), RoshEnvironment(), system_template="{{rules}}", instance_template=TASK
)
print(agent.run(question, rules=shell.instructions())["submission"].strip())
