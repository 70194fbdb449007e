"""The clinic's assistant, against the diary that `python -m examples.clinic` serves."""

import asyncio
import importlib
import re
import secrets
import socket
import subprocess
import sys
import time
from datetime import timedelta
from urllib.error import URLError
from urllib.request import urlopen

import jwt
import pytest

from recado import Assistant, User
from recado.testing import call
from recado.testing.checks import check
from recado.testing.drills import drills
from recado.testing.evaluation import evaluate, read_cases
from tests.examples.processes import PATIENCE, ROOT, environment

BEN, SOL = User("ben"), User("sol", scopes=["supervisor"])
SECRET = secrets.token_urlsafe(32)


def get(url):
    with urlopen(url, timeout=PATIENCE) as answer:
        return answer.read().decode()


@pytest.fixture(scope="module")
def site():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, variables = f"http://127.0.0.1:{port}", {"PORT": str(port), "RECADO_JWT_SECRET": SECRET}
    command = [sys.executable, "-m", "examples.clinic"]
    with subprocess.Popen(command, env=environment(**variables)) as server:
        try:
            while server.poll() is None:
                try:
                    get(url)
                    break
                except URLError:
                    time.sleep(0.05)
            yield url
        finally:
            server.kill()


@pytest.fixture
def staging(site, monkeypatch):
    monkeypatch.setenv("DIARY_URL", f"{site}/diary")  # Read on import.
    module = importlib.import_module("examples.clinic.staging")
    module.reset()
    return module


@pytest.fixture
def clinic(staging):
    return importlib.import_module("examples.clinic.assistant")


@pytest.fixture
def assistant(clinic, model):
    return Assistant(model, tools=[clinic.diary, clinic.rules], store="sqlite:///:memory:")


def test_the_site_has_the_chat_and_a_token_for_it(site):
    assert "<recado-chat" in get(site)
    assert jwt.decode(get(f"{site}/assistant-token"), SECRET, ["HS256"])["sub"] == "ben"


def test_the_check_finds_no_hazard(clinic):
    assert check(clinic.assistant).findings == []


async def test_a_taken_hour_is_refused_before_anyone_confirms(assistant):
    async with assistant:
        arguments = {"at": "in 7 days at 9 am"}
        reply = await assistant.call("book_appointment", arguments, user=BEN)
    assert (reply.calls[0].status, reply.proposals) == ("refused", [])


async def test_a_patient_abroad_books_in_their_own_words_and_zone(assistant, staging):
    ana = User("ana", locale="pt-BR", timezone="America/Sao_Paulo")
    async with assistant:
        arguments = {"appointment": "A-1", "at": "daqui a 3 dias à uma da tarde"}
        [proposal] = (await assistant.call("move_appointment", arguments, user=ana)).proposals
        await assistant.approve(proposal.id, user=ana)
    assert re.findall(r"(\d\d:00) UTC-03 \(America/Sao_Paulo\)", proposal.summary) == [
        "06:00",
        "13:00",
    ]
    assert staging.state()["A-1"]["at"] == f"{ana.today() + timedelta(3)}T13:00:00-03:00"


async def test_a_late_cancellation_needs_the_supervisor_and_outlives_a_lost_answer(
    assistant, staging
):
    async with assistant, asyncio.timeout(PATIENCE):
        asked = await assistant.call("cancel_appointment", {"appointment": "A-2"}, user=BEN)
        [proposal] = asked.proposals
        assert (await assistant.approve(proposal.id, user=BEN)).status == "needs_approval"
        staging.control("lose")
        assert (await assistant.approve(proposal.id, user=SOL)).receipts[0].state == "uncertain"
        while (receipt := await assistant.receipt(proposal.id, user=BEN)).state != "succeeded":
            await asyncio.sleep(0.05)
    assert receipt.text.endswith("is cancelled.")
    assert [staging.state()["A-2"][name] for name in ("cancelled", "version")] == [True, 1]


@pytest.mark.parametrize(
    "name",
    [
        "every_write",
        "book_appointment-double_approval",
        "move_appointment-last_moment_change",
        "cancel_appointment-foreign_resource",
    ],
)
def test_its_drills_pass(staging, name):
    drilled = importlib.import_module("examples.clinic.test_drills").test_drills
    [drill] = [each for each in drills(*drilled.pytestmark[0].args) if repr(each) == name]
    drilled(drill)


async def test_a_model_that_makes_the_right_calls_passes_the_cases(assistant, model):
    model.then(call("move_appointment", appointment="A-1", at="in 3 days at 10 am"))
    model.then("Anything else?", call("cancel_appointment", appointment="A-2"))
    model.then(call("search_documents", query="bring"), "Bring your health card.")
    cases = read_cases(ROOT / "examples/clinic/cases.yaml")
    assert (await evaluate(cases, {"scripted": assistant})).scores[0].passed == 3
