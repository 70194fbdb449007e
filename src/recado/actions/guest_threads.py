"""The thread that a guest's proposal came from, so that a notice can say which run to resume.

A conversation's id is only a digest of it. It is stored beside the call's key and pruned with
that, since a run whose key has gone can't get its outcome anyway.
"""

from recado.proposals import StoredProposal
from recado.store import Tx, requests
from recado.text import digest


def keep(tx: Tx, record: StoredProposal, thread: str) -> None:
    requests.add(tx, record.requester, _key(record), "", record.conversation, 0)
    requests.save_reply(tx, record.requester, _key(record), thread)


def find(tx: Tx, record: StoredProposal) -> str | None:
    request = requests.get(tx, record.requester, _key(record))
    return request.reply if request else None


def _key(record: StoredProposal) -> str:
    """A proposal that takes another's place has its turn, and so its thread."""
    return digest("thread", record.turn)
