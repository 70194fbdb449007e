import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from recado.testing import Scripted


@pytest.fixture
def model():
    return Scripted()


class Completions(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Connections are kept, so that a fork inherits them.

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        step = self.server.steps.pop(0) if self.server.steps else "Anything else?"
        step = step() if callable(step) else step
        if isinstance(step, str):
            choice = {"message": {"role": "assistant", "content": step}, "finish_reason": "stop"}
        else:
            function = {"name": step.name, "arguments": step.arguments}
            calls = [{"id": f"c{len(self.server.requests)}", "function": function}]
            message = {"role": "assistant", "tool_calls": calls}
            choice = {"message": message, "finish_reason": "tool_calls"}
        body = json.dumps({"choices": [choice]}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def remote_model():
    """A scripted Chat Completions server on loopback, for assistants in other processes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Completions) as server:
        server.steps, server.requests = [], []
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        thread = threading.Thread(target=server.serve_forever, args=[0.02])
        thread.start()
        yield server
        server.shutdown()
        thread.join()
