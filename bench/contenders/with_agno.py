"""Agno: one agent for all turns, plain functions as tools, and its session cache on."""

from uuid import uuid4

from agno.agent import Agent
from agno.models.openai import OpenAIChat
from agno.tools import tool

from bench.contenders import INSTRUCTIONS, order
from bench.contenders.plumbing import SYNCHRONOUS, openai_client


def agent(setup, db, **options):
    writes = [tool(requires_confirmation=True)(order)] if setup.writes else []
    return Agent(
        id="shop",
        model=OpenAIChat(id=setup.model, async_client=openai_client(setup)),
        instructions=INSTRUCTIONS,
        tools=[*setup.reads, *writes],
        db=db,
        add_history_to_context=db is not None,
        num_history_runs=100,  # The others send the whole conversation; Agno's default is 3.
        telemetry=False,
        **options,
    )


def sqlite(file):
    """The blocking adapter, which takes less CPU than `AsyncSqliteDb`."""
    from agno.db.sqlite import SqliteDb
    from sqlalchemy import event

    db = SqliteDb(db_file=file)
    event.listen(db.db_engine, "connect", lambda connection, _: connection.execute(SYNCHRONOUS))
    return db


class Contender:
    def __init__(self, setup):
        db = setup.file and sqlite(setup.file)
        self.agent = agent(setup, db, cache_session=db is not None)

    async def open(self):
        pass

    async def ask(self, text, user, conversation):
        run = await self.agent.arun(text, user_id=user, session_id=conversation or uuid4().hex)
        return run.content, run.session_id

    async def stream(self, text, user):
        async for event in self.agent.arun(text, user_id=user, session_id=uuid4().hex, stream=True):
            if event.event == "RunContent" and event.content:
                yield event.content

    async def propose(self, text, user):
        run = await self.agent.arun(text, user_id=user, session_id=uuid4().hex)
        return run.run_id, run.session_id, run.requirements

    async def approve(self, handle, user):
        run_id, session_id, requirements = handle
        requirements[0].confirm()
        run = await self.agent.acontinue_run(
            run_id=run_id, session_id=session_id, user_id=user, requirements=requirements
        )
        return run.content
