"""A loopback server that stands in for both model APIs, and the replies that they document."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text, finish_reason="stop"):
    message = {"role": "assistant", "content": text}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


def rating(read_only, read_write, unsafe, confidence=0.9):
    shares = {"safe-ro": read_only, "safe-rw": read_write, "unsafe": unsafe}
    choice = max(shares, key=shares.get)
    risk = {"type": "choice", "choice": choice, "confidence": confidence, "probabilities": shares}
    usage = {"input_tokens": 120, "output_tokens": 12}
    return {"model": "jev-1", "answers": {"risk": risk}, "usage": usage}


class StandIn(ThreadingHTTPServer):
    """Gives `replies` in turn, and then the last again. Each is a body, or (status, body).

    While `gate` is clear, a request waits for it.
    """

    def __init__(self, *replies, late=False, headers=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.headers, self.requests = list(replies), dict(headers), []
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.gate = threading.Event()
        if not late:
            self.gate.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.gate.set()
        self.shutdown()
        self.server_close()

    def explainer(self, more=""):
        return f'[explainer]\nbase_url = "{self.url}/v1"\nmodel = "small"\n{more}\n'

    def classifier(self, more=""):
        return f'[classifier]\nbase_url = "{self.url}"\n{more}\n'


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = server.replies[min(len(server.requests), len(server.replies) - 1)]
        server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        server.gate.wait()
        status, content = reply if isinstance(reply, tuple) else (200, reply)
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        headers = {"Content-Type": "application/json", "Content-Length": len(data)}
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in (headers | server.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass
