"""Runs one program against the scripted model, in namespaces that hold only loopback.

    unshare --net --mount python -m tests.library.scripted TOOL PROGRAM [ARGUMENTS] < lines.json

The model calls TOOL with each line. Keys are dummies, and telemetry and tracing are off.
"""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

from tests.clients import converse
from tests.clients.model import Handler, Model, anthropic, openai_chat

QUIET = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_TELEMETRY": "False",
    "MSWEA_COST_TRACKING": "ignore_errors",
    "MSWEA_SILENT_STARTUP": "1",
    "OTEL_SDK_DISABLED": "true",
}


class ToolModel(Model):
    def __init__(self, lines, tool):
        super().__init__(lines)
        self.tool, self.RequestHandlerClass = tool, ToolHandler

    def turn(self, tools, shell, results):
        return super().turn(tools, self.tool, results)


class ToolHandler(Handler):
    """These frameworks take whole replies from OpenAI's two APIs, and a stream from Anthropic's."""

    def do_POST(self):
        model, body = self.server, self.rfile.read(int(self.headers["Content-Length"])).decode()
        request, model.last, path = json.loads(body), body, self.path.partition("?")[0]
        if path.endswith("/messages"):
            rows = (
                f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events(model, request)
            )
            return self.reply("text/event-stream", "".join(rows))
        if path.endswith(("/responses", "/chat/completions")):
            speak = shell_call if path.endswith("/responses") else completion
            return self.reply("application/json", json.dumps(speak(model, request)))
        return self.send_error(404)

    def reply(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


def events(model, request):
    for event in anthropic(model, request):
        if "name" in event.get("content_block", ()):
            event["content_block"]["name"] = model.tool
        yield event


def completion(model, request):
    [start], [end] = (chunk["choices"] for chunk in openai_chat(model, request))
    choice = {"index": 0, "message": start["delta"], "finish_reason": end["finish_reason"]}
    return {"id": "reply", "object": "chat.completion", "model": "m", "choices": [choice]}


def shell_call(model, request):
    outputs = [item for item in request["input"] if item.get("type") == "shell_call_output"]
    results = ["".join(part["stdout"] for part in item["output"]) for item in outputs]
    content = [{"type": "output_text", "text": "done", "annotations": []}]
    item = {"type": "message", "role": "assistant", "content": content}
    if line := model.turn([tool["type"] for tool in request["tools"]], None, results):
        item = {"type": "shell_call", "call_id": f"call_{len(results)}"}
        item["action"] = {"commands": [line]}
    item |= {"id": f"item_{len(results)}", "status": "completed"}
    return {"id": "reply", "object": "response", "status": "completed", "output": [item]}


def main(tool, *command):
    for kind in ("net", "mnt"):
        if os.readlink(f"/proc/self/ns/{kind}") in os.environ["OUTER_NAMESPACES"].split():
            sys.exit("run this under `unshare --net --mount`")
    converse.raise_loopback()
    converse.cover_tmp([Path.home(), __file__, sys.prefix, sys.base_prefix, command[0]])
    model = ToolModel(json.load(sys.stdin), tool)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    openai = {"OPENAI_API_KEY": converse.KEY, "OPENAI_BASE_URL": model.url}
    variables = os.environ | QUIET | openai | converse.claude(model.url)[1]
    ended = subprocess.run(
        command, env=variables, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, timeout=200
    )
    seen = {"results": model.results, "tools": model.tools, "last": model.last}
    json.dump(seen | {"printed": ended.stdout.decode()}, sys.stdout)
    return ended.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
