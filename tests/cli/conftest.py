"""A Chat Completions server on loopback that plays a script, for commands in other processes."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(
            json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        step = self.server.steps.pop(0) if self.server.steps else ""
        if isinstance(step, threading.Event):
            step.set()
            self.rfile.read()  # Until the client hangs up.
            return
        message = {"content": step}
        if not isinstance(step, str):
            calls = [{"function": {"name": c.name, "arguments": c.arguments}} for c in step]
            message = {"tool_calls": calls}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """A step is text, a list of calls, or an event that is set while the server stalls."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.steps, server.requests = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()
