import asyncio
import json
import logging
import re

import pytest
from typer.testing import CliRunner

from recado.cli import app
from tests.models.protocols import Answer, Use
from tests.models.server import fails


@pytest.fixture
def doctor(server, monkeypatch):
    monkeypatch.setattr(logging.getLogger("recado"), "handlers", [])
    command = ["doctor", "--base-url", server.url, "--api-key", "sk-secret"]
    return lambda name: asyncio.to_thread(CliRunner().invoke, app, [*command, name])


def use(tool, parcel):
    return Answer(Use(tool, json.dumps({"parcel": parcel})))


def tell(body):
    return Answer(re.findall(r"locker\W+(\d+)", json.dumps(body))[-1])(body)


@pytest.mark.parametrize("name", ["gpt-5.4", "openai:gpt-5.4", "anthropic:claude-sonnet-4-6"])
async def test_a_model_that_works_passes_every_step(doctor, server, name):
    server.plays(use("find_parcel", "P-17"), tell, use("find_parcel", "P-42"), tell)
    server.plays(use("return_parcel", "P-42"), Answer("Anything else?"))
    done = await doctor(name)
    assert (done.exit_code, done.output.count("\nok ")) == (0, 4)
    assert "600 in" in done.output
    assert "Cost: $0.00" in done.output


async def test_a_model_that_only_talks_fails_and_is_quoted(doctor, server):
    server.plays(*[Answer("Locker 1.\x1b[2J")] * 3)
    done = await doctor("chatty")
    assert (done.exit_code, done.output.count("FAILED")) == (1, 3)
    assert "no valid call for P-17, and said 'Locker 1.\\x1b[2J'" in done.output


async def test_a_wrong_key_is_named_and_not_shown(doctor, server):
    server.plays(fails(401, "sk-secret is wrong"))
    done = await doctor("any")
    assert (done.exit_code, "sk-secret" in done.output) == (1, False)
    assert "stopped with model_key" in done.output
    assert "key is missing, wrong or barred" in done.output


def test_a_bare_name_is_pointed_to_the_flag(monkeypatch):
    monkeypatch.setattr(logging.getLogger("recado"), "handlers", [])
    done = CliRunner().invoke(app, ["doctor", "llama"])
    assert (done.exit_code, "--base-url" in done.output) == (1, True)
