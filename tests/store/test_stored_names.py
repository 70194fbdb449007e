"""Names in the code that are also stored data. Changing one needs a migration."""

import dataclasses
import hashlib
import json

from sqlalchemy import text

from recado.proposals import StoredProposal
from recado.store.sql import Statement
from tests.kit import ANA, FRIDAY, OPERATOR

TERMS = """id requester tool signature arguments versions locks quote summary
conversation turn call created_at expires_at quoted trace"""
PROGRESS = """approver attempt checks unknown_since escalated corrected handoff words result
reference confirmable"""  # Earlier formats have the last in the terms, where it is still read.
COLUMNS = "state revision changed_at due_at user_saw model_saw"
STATE = """pages first_page reasoned_from prefix tainted answered just_approved touched unanswered
options acted"""


async def column(world, query):
    rows = await world.runtimes[-1].store.read(lambda tx: tx.rows(Statement(text(query))))
    return [value for (value,) in rows]


async def test_the_keys_of_stored_documents_are_those_of_released_stores(world):
    await world.open()
    await world.propose()
    [terms] = await column(world, "SELECT terms FROM recado_proposals")
    [progress] = await column(world, "SELECT progress FROM recado_proposals")
    [state] = await column(world, "SELECT state FROM recado_conversations")
    assert {*json.loads(terms)} >= {*TERMS.split()}
    assert {*json.loads(progress)} >= {*PROGRESS.split()}
    assert {*json.loads(state)} >= {*STATE.split()}
    stored = {*json.loads(terms), *json.loads(progress), *COLUMNS.split()}
    assert {each.name for each in dataclasses.fields(StoredProposal)} == stored


async def test_a_keyed_request_has_the_digest_that_released_versions_gave_it(world):
    assistant = await world.open()
    first, lost = await world.propose("D2"), await world.uncertain(applied=False)
    [second] = (await assistant.amend(first.id, {"day": FRIDAY}, user=ANA, key="1")).proposals
    whole = second.arguments
    [third] = (await assistant.amend(second.id, whole, user=ANA, key="2", whole=True)).proposals
    await assistant.reject(third.id, user=ANA, key="3")
    await assistant.resolve(lost.id, "failed", user=OPERATOR, note="No.", key="4")
    await assistant.approve(lost.id, user=ANA, key="5")
    await assistant.call("get_delivery", {"delivery": "D1"}, user=ANA, key="6")
    requests = [
        ["decision", "amend", first.id, [{"day": FRIDAY}]],
        ["decision", "amend", second.id, [whole, "whole"]],
        ["decision", "reject", third.id, []],
        ["decision", "resolve", lost.id, ["failed", "No."]],
        ["decision", "approve", lost.id, []],
        ["get_delivery", {"delivery": "D1"}],
    ]
    hashed = (hashlib.sha256(json.dumps(each, sort_keys=True).encode()) for each in requests)
    digests = await column(world, "SELECT digest FROM recado_requests")
    assert {*digests} == {each.hexdigest()[:32] for each in hashed}
