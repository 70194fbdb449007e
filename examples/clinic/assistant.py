import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, TypedDict

from examples.clinic.diary import api
from recado import (
    Assistant,
    Day,
    Effect,
    Moment,
    Proposal,
    Refused,
    Resource,
    User,
    anyone,
    read,
    write,
)
from recado.sources import Documents, OpenAPI

DIARY_URL = os.environ.get("DIARY_URL", "http://127.0.0.1:8001/diary")


class Appointment(TypedDict):
    id: str
    patient: str
    at: str
    version: int


mine = Resource(
    load=lambda id, user: diary.fetch("get_appointment", user, appointment=id),
    allow=lambda user, appointment: appointment["patient"] == user.id,
    version=lambda appointment: appointment["version"],
    choices=lambda user: diary.fetch("list_appointments", user),
)


def may_cancel(user: User, proposal: Proposal) -> bool:
    if proposal.quote < 2:  # Days of notice.
        return "supervisor" in user.scopes and user != proposal.requester
    return user == proposal.requester


diary: OpenAPI = OpenAPI(
    api.openapi(),  # Or the path of a specification.
    url=DIARY_URL,
    bind={"patient": lambda user: user.id},
    types={"appointment": Annotated[Appointment, mine], "day": Day, "at": Moment},
    tools={
        "list_appointments": read(allow=anyone),
        "free_hours": read(allow=anyone),
        "book_appointment": write(allow=anyone, confirm="Book {at}?", done="Booked for {at}."),
        "move_appointment": write(
            confirm="Move the appointment of {appointment.at} to {at}?",
            done="Moved to {at}.",
        ),
        "cancel_appointment": write(
            confirm="Cancel {appointment.at}? Days of notice: {quote}.",
            done="The appointment of {appointment.at} is cancelled.",
            approver=may_cancel,
            expires=4 * 3600,
        ),
    },
)


@diary["book_appointment"].check
@diary["move_appointment"].check
async def require_free(at: datetime, user: User) -> None:
    free = await diary.fetch("free_hours", user, day=at.astimezone(UTC).date())
    if at not in map(datetime.fromisoformat, free):
        raise Refused("That hour isn't free.")


@diary["cancel_appointment"].quote
def days_of_notice(appointment: Appointment) -> int:
    # By the clinic's clock, since patients choose their own time zone.
    day = datetime.fromisoformat(appointment["at"]).astimezone(UTC).date()
    return (day - datetime.now(UTC).date()).days


@diary["book_appointment"].reconcile
@diary["move_appointment"].reconcile
@diary["cancel_appointment"].reconcile
async def find_operation(effect: Effect) -> Any:
    return await diary.fetch("get_operation", effect.user, key=effect.key)


rules = Documents(Path(__file__).with_name("rules"), allow=anyone, trusted=True)

assistant = Assistant(
    os.environ.get("RECADO_MODEL", "local").split(","),  # A list is a fallback order.
    instructions="You are the front desk of Elm Clinic. Give no medical advice.",
    tools=[diary, rules],
    store="sqlite:///clinic-recado.db",
)
