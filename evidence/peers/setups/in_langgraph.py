import contextlib

from evidence.peers.setups.on_langgraph import application
from evidence.peers.setups.on_recado import tools
from recado import Actions, User
from recado.adapters.langchain import middleware


@contextlib.asynccontextmanager
async def library(site):
    """LangGraph's own set-up, with Recado's middleware in place of LangChain's."""
    async with Actions(tools=tools(site), store=site.database) as actions:
        ours = middleware(actions, user=lambda run: User(run.context["user"]), trusted=True)
        async with application(site, [], ours) as (ask, decide):
            yield ask, decide
