"""A scripted model that speaks four vendors' streaming APIs on loopback.

It calls the client's shell tool with each line of its script in turn, and keeps what comes back.
"""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model(ThreadingHTTPServer):
    def __init__(self, lines):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lines, self.results, self.tools = lines, [], []
        self.last = ""  # the latest request, whole

    def turn(self, tools, shell, results):
        """The next line, or None to end. A request without the tool is for a title or the like."""
        if shell not in tools:
            return None
        self.tools, self.results = tools, results
        return self.lines[len(results)] if len(results) < len(self.lines) else None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        request, self.server.last = json.loads(body), body
        path = self.path.partition("?")[0]
        speak = next((api for end, api in APIS.items() if path.endswith(end)), None)
        if speak is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(self.server, request):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


def tool_call(step, shell, arguments):
    """A step of the script is a line for the shell, or a tool's name and its arguments."""
    return (shell, arguments) if isinstance(step, str) else step


def text_of(content):
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def openai_chat(model, request):
    tools = [tool["function"]["name"] for tool in request.get("tools", [])]
    results = [text_of(m["content"]) for m in request["messages"] if m["role"] == "tool"]
    delta, finish = {"content": "done"}, "stop"
    shell = "bash_readonly" if "bash_readonly" in tools else "bash"
    if line := model.turn(tools, shell, results):
        name, arguments = tool_call(line, shell, {"command": line, "description": "a step"})
        call = {"name": name, "arguments": json.dumps(arguments)}
        calls = [{"index": 0, "id": f"call_{len(results)}", "type": "function", "function": call}]
        delta, finish = {"tool_calls": calls}, "tool_calls"
    yield {"id": "reply", "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {"id": "reply", "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]}


def openai_responses(model, request):
    tools = [tool.get("name", tool["type"]) for tool in request.get("tools", [])]
    outputs = [item for item in request["input"] if item.get("type") == "function_call_output"]
    results = [text_of(item["output"]) for item in outputs]
    content = [{"type": "output_text", "text": "done"}]
    item = {"type": "message", "role": "assistant", "content": content}
    if line := model.turn(tools, "exec_command", results):
        name, arguments = tool_call(line, "exec_command", {"cmd": line})
        item = {"type": "function_call", "name": name, "call_id": f"call_{len(results)}"}
        item["arguments"] = json.dumps(arguments)
    yield {"type": "response.created", "response": {"id": "reply"}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": "reply"}}


def gemini(model, request):
    groups = request.get("tools", [])
    tools = [tool["name"] for group in groups for tool in group.get("functionDeclarations", [])]
    parts = [part for content in request["contents"] for part in content["parts"]]
    answers = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
    results = ["\n".join(map(str, answer.values())) for answer in answers]
    part = {"text": "done"}
    if line := model.turn(tools, "run_shell_command", results):
        name, arguments = tool_call(line, "run_shell_command", {"command": line})
        part = {"functionCall": {"name": name, "args": arguments}}
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


def anthropic(model, request):
    tools = [tool["name"] for tool in request.get("tools", [])]
    contents = [message["content"] for message in request["messages"]]
    blocks = [block for content in contents if isinstance(content, list) for block in content]
    results = [text_of(block["content"]) for block in blocks if block["type"] == "tool_result"]
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
    if line := model.turn(tools, "Bash", results):
        call = line if isinstance(line, dict) else {"command": line}
        block = {"type": "tool_use", "id": f"toolu_{len(results)}", "name": "Bash", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{len(results)}", "role": "assistant", "content": [], "usage": usage}
    yield {"type": "message_start", "message": message | {"model": request["model"]}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    stop = {"stop_reason": "tool_use" if line else "end_turn"}
    yield {"type": "message_delta", "delta": stop, "usage": usage}
    yield {"type": "message_stop"}


APIS = {
    "/chat/completions": openai_chat,
    "/responses": openai_responses,
    ":streamGenerateContent": gemini,
    "/messages": anthropic,
}
