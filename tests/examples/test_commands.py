"""`python -m examples.NAME`, with the model that `RECADO_MODEL` names served from loopback."""

import socket
import subprocess
import sys

import httpx2
import pytest

from tests.examples.processes import PATIENCE, environment, eventually, python

RUN = """
import runpy, sys
import recado.assistant
from recado.models import OpenAIChat

recado.assistant.model_for = lambda name: OpenAIChat(name, base_url=sys.argv[2])
runpy.run_module(sys.argv[1], run_name="__main__")
"""


@pytest.mark.parametrize(
    ("name", "path", "token", "encoding"),
    [
        ("airline", "chat", "ana-token", "json"),
        ("django_shop", "tea/chat", "ana-tea-token", "data"),
    ],
)
async def test_one_command_serves_the_site(remote_model, tmp_path, name, path, token, encoding):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def ask():
        assert server.poll() is None
        url, headers = f"http://127.0.0.1:{port}/{path}", {"Authorization": f"Bearer {token}"}
        try:
            body = {encoding: {"text": "Hi"}}
            return httpx2.post(url, headers=headers, timeout=PATIENCE, trust_env=False, **body)
        except httpx2.ConnectError:
            return None

    command = [sys.executable, "-c", RUN, f"examples.{name}", remote_model.url]
    variables = environment(PORT=str(port), RECADO_MODEL="chosen")
    with subprocess.Popen(command, cwd=tmp_path, env=variables) as server:
        try:
            assert (await eventually(ask)).json()["text"] == "Anything else?"
        finally:
            server.kill()
    assert remote_model.last["model"] == "chosen"


def test_one_command_plays_both_phones(remote_model, tmp_path):
    arguments = ["-c", RUN, "examples.webhook", remote_model.url]
    done = python(*arguments, cwd=tmp_path, input="Hi\nsam: help\n", RECADO_MODEL="chosen")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("[to ana] Anything else?") == 1
    assert "[to sam] Send: approve ID" in done.stdout
    assert remote_model.last["model"] == "chosen"
