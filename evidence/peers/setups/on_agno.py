import asyncio
import contextlib
import json
import uuid
from datetime import date

import httpx
from agno.agent import Agent
from agno.approval import approval
from agno.db.postgres import PostgresDb
from agno.models.openai import OpenAIChat
from agno.os import AgentOS, QueueConfig
from agno.run import RunContext
from agno.tools import tool

from evidence.peers.setups import RECOVERY, USER


def make_agent(site, guard):
    async def get_delivery(run_context: RunContext, delivery: str) -> str:
        """Look up a delivery."""
        return json.dumps(await site.get_own(run_context.user_id, delivery))

    @guard
    async def reschedule(run_context: RunContext, delivery: str, day: date) -> str:
        """Move a delivery to another day."""
        return await site.write_own(run_context.user_id, delivery, run_context.run_id)

    async def add_note(run_context: RunContext, delivery: str, text: str) -> str:
        """Leave a note for the driver."""
        return await site.write_own(run_context.user_id, delivery, run_context.run_id)

    return Agent(
        id="shop",
        model=OpenAIChat(id="scripted", base_url=site.model, api_key="unused"),
        tools=[get_delivery, reschedule, add_note],
        db=PostgresDb(db_url=site.database.replace("postgresql:", "postgresql+psycopg:")),
        checkpoint="tool-batch",  # The most often that it can save.
        telemetry=False,
    )


def shown(run):
    if run.is_paused:
        ids = {"run_id": run.run_id, "session_id": run.session_id, "user_id": USER.get()}
        return {"pending": ids}
    return {"text": run.content}


def asking(agent):
    async def ask(text):
        return shown(await agent.arun(text, user_id=USER.get(), session_id=uuid.uuid4().hex))

    return ask


@contextlib.asynccontextmanager
async def confirmation(site):
    """The stored run is continued if it is still paused."""
    agent = make_agent(site, tool(requires_confirmation=True))

    async def decide(pending, approved):
        run = await agent.aget_run_output(**pending)
        if not run.is_paused:
            return {"refused": run.status.value}
        for requirement in run.active_requirements:
            (requirement.confirm if approved else requirement.reject)()
        return shown(await agent.acontinue_run(**pending, requirements=run.requirements))

    yield asking(agent), decide


@contextlib.asynccontextmanager
async def approval_record(site):
    """Agno stores an approval, and only whoever resolves it continues the run."""
    agent = make_agent(site, lambda function: approval(tool(requires_confirmation=True)(function)))

    async def decide(pending, approved):
        [record], _ = agent.db.get_approvals(run_id=pending["run_id"])
        status = "approved" if approved else "rejected"
        if not agent.db.update_approval(record["id"], expected_status="pending", status=status):
            return {"refused": "already resolved"}
        return shown(await agent.acontinue_run(**pending))

    yield asking(agent), decide


@contextlib.asynccontextmanager
async def agent_os(site):
    """Background runs on the durable queue, through AgentOS's own routes."""
    agent = make_agent(site, tool(requires_confirmation=True))
    queue = QueueConfig(durable=True, max_concurrency=100, lock_grace_seconds=RECOVERY)
    app = AgentOS(agents=[agent], db=agent.db, queue=queue, telemetry=False).get_app()
    client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
    form = {"background": "true", "stream": "false"}

    async def look(path, session):
        return (await client.get(path, params={"session_id": session})).raise_for_status().json()

    async def outcome(path, session, *waiting):
        while (run := await look(path, session))["status"] in ("PENDING", "RUNNING", *waiting):
            await asyncio.sleep(0.5)
        if run["status"] == "PAUSED":
            return {"pending": [path, session]}
        return {"text": run.get("content") or run["status"]}

    async def ask(text):
        fields = {**form, "user_id": USER.get(), "message": text}
        response = await client.post("/agents/shop/runs", data=fields)
        run = response.raise_for_status().json()
        return await outcome(f"/agents/shop/runs/{run['run_id']}", run["session_id"])

    async def decide(pending, approved):
        path, session = pending
        # The route continues a run in any state, so the client has to look first.
        if (run := await look(path, session))["status"] != "PAUSED":
            return {"refused": run["status"]}
        tools = json.dumps([{**call, "confirmed": approved} for call in run["tools"]])
        fields = {**form, "user_id": USER.get(), "session_id": session, "tools": tools}
        response = await client.post(f"{path}/continue", data=fields)
        if response.status_code == 409:
            if "Retry-After" not in response.headers:
                return {"refused": response.json()["detail"]}
            await asyncio.sleep(int(response.headers["Retry-After"]))
            return await decide(pending, approved)
        response.raise_for_status()
        return await outcome(path, session, "PAUSED")

    async with app.router.lifespan_context(app), client:
        yield ask, decide
