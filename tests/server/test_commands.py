"""The service's commands, as real processes, in a folder of their own."""

import asyncio
import contextlib
import json
import os
import re
import signal
import sys
from pathlib import Path

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from recado import Assistant, User
from recado.testing import Scripted
from tests.kit import ANA, OPERATOR, until
from tests.server import app
from tests.server.kit import AUTH, SECRET, Client

APP = "tests.server.app:assistant"
PRIVATE = "my-private-words"


class Shell:
    def __init__(self, folder):
        self.folder, self.started = folder, []

    async def start(self, *arguments, module="recado", **variables):
        paths = [
            str(Path(__file__).parents[2]),
            *os.environ.get("PYTHONPATH", "").split(os.pathsep),
        ]
        usual = {"RECADO_JWT_SECRET": SECRET, "PYTHONPATH": os.pathsep.join(filter(None, paths))}
        process = await asyncio.create_subprocess_exec(
            Path(sys.executable).with_name(module),
            *arguments,
            cwd=self.folder,
            env=os.environ | usual | variables,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            limit=2**24,
        )
        self.started.append(process)
        return process

    async def run(self, *arguments, status=0, **variables):
        process = await self.start(*arguments, **variables)
        out, err = (each.decode() for each in await process.communicate())
        assert process.returncode == status, out + err
        return err if status else out

    @contextlib.asynccontextmanager
    async def serving(self, *arguments, **variables):
        process = await self.start("serve", APP, *arguments, RECADO_PORT="0", **variables)
        await process.stderr.readuntil(b"Serving on ")
        url = (await process.stderr.readline()).decode().split()[0]
        ending = asyncio.create_task(process.communicate())
        async with aiohttp.ClientSession() as session:
            yield Client(session, url)
        process.terminate()
        self.log = (await ending)[1].decode()
        assert process.returncode == 0


@pytest.fixture
async def shell(tmp_path):
    yield (shell := Shell(tmp_path))
    for process in shell.started:
        if process.returncode is None:
            process.kill()
            await process.communicate()


@pytest.mark.parametrize(
    ("arguments", "secret", "cause"),
    [
        ([], "", "identify users"),
        ([], "changeme", "too weak"),
        # The store stops it too, so that it never stays up there.
        (["--host=127.0.0.2", "--port=0", "--store=sqlite:///missing/db"], "ab" * 16, "guess"),
        (["--jwks-url=https://login.example/keys"], "", "audience"),
        (["--store=sqlite:///missing/recado.db", "--port=0"], SECRET, "can't be opened"),
    ],
)
async def test_serve_refuses_to_start_in_one_line(shell, arguments, secret, cause):
    said = await shell.run("serve", APP, *arguments, status=1, RECADO_JWT_SECRET=secret)
    assert (cause in said, said.count("\n")) == (True, 1)


async def test_serve_binds_to_loopback_and_takes_a_token_from_the_command(shell):
    who = {"RECADO_JWT_ISSUER": "me", "RECADO_JWT_AUDIENCE": "api"}
    token = (await shell.run("token", "ana", "--tenant=casa", "--scope=a", **who)).strip()
    async with shell.serving("--log-level=debug", **who) as client:
        assert client.url.startswith("http://127.0.0.1:")
        me = (await client.get("/v1/me", token)).json
        assert (me["id"], me["tenant"], me["scopes"]) == ("ana", "casa", ["a"])
        (await client.get("/v1/me", AUTH.token(ANA))).problem(401)
        taken = await shell.run("serve", APP, f"--port={client.url.rpartition(':')[2]}", status=1)
        assert "in use" in taken
    assert "/v1/me" in shell.log
    assert token not in shell.log


async def test_serve_takes_the_applications_own_login(shell):
    async with shell.serving("--auth=tests.server.app:by_header", RECADO_JWT_SECRET="") as client:
        assert (await client.get("/v1/me", None, headers={"X-User": "bo"})).json["id"] == "bo"
        (await client.get("/v1/me")).problem(401)


async def test_an_operator_lists_audits_resolves_and_prunes_and_a_worker_reconciles(
    shell, postgres
):
    assert "0003" in await shell.run("migrate", "--store", postgres)
    shop = Assistant(Scripted(), tools=[app.note], store=postgres)
    ids = []
    async with shop.without_model(recovery=False):
        for user in (ANA, User("bo\x1b[2J", "north")):
            reply = await shop.call("note", {"text": "lose \x9b[red]it"}, user=user)
            ids += [reply.proposals[0].id]
            await shop.approve(ids[-1], user=user)

        def run(command, *arguments, **options):
            where = {"RECADO_STORE": postgres, "RECADO_TENANT": "north"}
            return shell.run(command, APP, *arguments, **where, **options)

        table, listed = await asyncio.gather(run("proposals"), run("proposals", "--json"))
        assert [each["id"] for each in json.loads(listed)] == ids[::-1]
        assert re.search(rf"{ids[0]} .* uncertain +ana +Note lose .*\[red\]it", table)
        assert not re.search("[\x1b\x9b]", table + listed)

        await run("resolve", ids[0], "failed", "--note=Not there.", "--operator=olga")
        assert "is failed" in await run("resolve", ids[0], "succeeded", status=1)
        trail = await run("audit", "--proposal", ids[0])
        assert re.search(r"failed +olga +note .*resolved: Not there\.", trail.splitlines()[-1])

        (shell.folder / "found").touch()
        worker = await shell.start("worker", APP, RECADO_STORE=postgres)

        async def reconciled():
            return (await shop.proposal(ids[1], user=OPERATOR)).state == "succeeded"

        await until(reconciled)
        worker.send_signal(signal.SIGTERM)
        await worker.communicate()
        assert worker.returncode == 0
        assert "conversations: 2" in await run("prune", "--days=0")


async def exported(shell, **variables):
    """The spans that reach an OTLP collector from a turn, an approval and its reconciliation."""
    spans, collector = [], web.Application()

    async def collect(request):
        for resource in ExportTraceServiceRequest.FromString(await request.read()).resource_spans:
            spans.extend(span for scope in resource.scope_spans for span in scope.spans)
        return web.Response()

    collector.router.add_post("/v1/traces", collect)
    (shell.folder / "found").touch()
    async with TestServer(collector) as server:
        variables["OTEL_EXPORTER_OTLP_ENDPOINT"] = str(server.make_url(""))
        async with shell.serving(**variables) as client:
            reply = await client.post("/v1/turns", {"text": f"lose {PRIVATE}"})
            path = f"/v1/proposals/{reply.json['proposals'][0]['id']}"
            await client.post(f"{path}/approve")

            async def reconciled():
                return (await client.get(path)).json["state"] == "succeeded"

            await until(reconciled)
    return sorted(spans, key=lambda span: span.start_time_unix_nano)


def attributes(span):
    return {each.key: each.value.string_value or each.value.int_value for each in span.attributes}


async def test_spans_join_a_turn_to_its_effect_and_hold_no_payload(shell):
    spans = await exported(shell)
    ours = [each for each in spans if "gen_ai.operation.name" in attributes(each)]
    assert [each.name for each in ours] == [
        "invoke_agent",
        "chat scripted",
        "execute_tool peek",
        "execute_tool note",
        "execute_tool note",
        "reconcile note",
    ]
    turn, chat, peek, proposing, effect, reconciling = ours
    assert {each.parent_span_id for each in (chat, peek, proposing)} == {turn.span_id}
    assert [link.span_id for link in effect.links] == [proposing.span_id]
    assert (reconciling.trace_id, reconciling.parent_span_id) == (turn.trace_id, proposing.span_id)
    assert chat.kind == chat.SPAN_KIND_CLIENT
    assert attributes(chat)["gen_ai.usage.input_tokens"] > 0
    assert all("gen_ai.provider.name" in attributes(each) for each in (turn, chat))
    assert [attributes(each)["error.type"] for each in (peek, effect)] == ["error", "uncertain"]
    assert PRIVATE not in repr(spans)


async def test_spans_hold_payloads_when_the_environment_asks(shell):
    spans = await exported(shell, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT="true")
    holding = {key for span in spans for key, v in attributes(span).items() if PRIVATE in str(v)}
    assert holding == {
        "gen_ai.input.messages",
        "gen_ai.output.messages",
        "gen_ai.tool.call.arguments",
    }


async def test_schemathesis_finds_no_500_and_no_answer_that_the_description_lacks(shell, postgres):
    async with shell.serving(f"--store={postgres}") as client:
        for _ in range(3):
            await client.post("/v1/turns", {"text": "something to find"}, OPERATOR)
        checks = "not_a_server_error,status_code_conformance,content_type_conformance"
        report = await shell.run(
            "run",
            f"{client.url}/openapi.json",
            f"--header=Authorization: Bearer {AUTH.token(OPERATOR)}",
            f"--checks={checks},response_schema_conformance,ignored_auth",
            "--exclude-path=/v1/events",  # It never ends.
            f"--max-examples={os.environ.get('SCHEMATHESIS_EXAMPLES', 10)}",
            "--seed=1",
            "--phases=coverage,fuzzing",
            module="schemathesis",
        )
    assert re.search(r"\d{3,} generated", report)
    assert "Exception in ASGI application" not in shell.log
