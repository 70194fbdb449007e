"""What the pydantic-ai set-ups answer with. It is apart so that only one of them imports DBOS."""

from pydantic_ai import ConversationTypeAdapter, DeferredToolRequests


async def shown(paused, result):
    if isinstance(result.output, DeferredToolRequests):
        state = ConversationTypeAdapter.dump_json(result.conversation).decode()
        return {"pending": await paused.save(state)}
    return {"text": result.output}
