"""Stands for the clinic's own system. It knows nothing of Recado, and keeps its data in memory."""

from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated

from fastapi import Depends, FastAPI, Header, HTTPException
from pydantic import AwareDatetime, BaseModel

HOURS = [time(hour, tzinfo=UTC) for hour in (9, 10, 11, 16)]  # The clinic keeps UTC.


class Slot(BaseModel):
    at: AwareDatetime


class Appointment(Slot):
    id: str
    patient: str
    cancelled: bool = False
    version: int = 0


api = FastAPI(generate_unique_id_function=lambda route: route.name)
appointments: dict[str, Appointment] = {}
operations: dict[str, Appointment] = {}
Key = Annotated[str, Header(alias="Idempotency-Key")]


@api.get("/appointments")
async def list_appointments(patient: str) -> list[Appointment]:
    """The patient's appointments."""
    return [it for it in appointments.values() if it.patient == patient and not it.cancelled]


@api.get("/appointments/{appointment}")
async def get_appointment(appointment: str) -> Appointment:
    if appointment not in appointments:
        raise HTTPException(404)
    return appointments[appointment]


@api.get("/hours")
async def free_hours(day: date) -> list[datetime]:
    """The hours that are free on a day."""
    taken = {each.at for each in appointments.values() if not each.cancelled}
    hours = [datetime.combine(day, hour) for hour in HOURS]
    return [at for at in hours if at not in taken and day > datetime.now(UTC).date()]


async def unchanged(appointment: str, if_match: Annotated[int, Header()]) -> Appointment:
    found = await get_appointment(appointment)
    if found.version != if_match:
        raise HTTPException(412, "The appointment has changed.")
    if found.cancelled:
        raise HTTPException(409, "The appointment was cancelled.")
    return found


async def free(slot: Slot) -> Slot:
    if slot.at not in await free_hours(slot.at.astimezone(UTC).date()):
        raise HTTPException(409, "That hour isn't free.")
    return slot


def save(key: str, appointment: Appointment, **changes: object) -> Appointment:
    saved = appointment.model_copy(update={**changes, "version": appointment.version + 1})
    appointments[saved.id] = operations[key] = saved
    if api.state.flaky:
        api.state.flaky = False
        raise HTTPException(504)  # The change is made, and the caller isn't told.
    return saved


Unchanged = Annotated[Appointment, Depends(unchanged)]
Free = Annotated[Slot, Depends(free)]


@api.post("/appointments")
async def book_appointment(patient: str, slot: Free, key: Key) -> Appointment:
    """Book a new appointment."""
    return save(key, Appointment(id=f"A-{len(appointments) + 1}", patient=patient, **dict(slot)))


@api.patch("/appointments/{appointment}")
async def move_appointment(found: Unchanged, slot: Free, key: Key) -> Appointment:
    """Move an appointment to another day or hour."""
    return save(key, found, **dict(slot))


@api.delete("/appointments/{appointment}")
async def cancel_appointment(found: Unchanged, key: Key) -> Appointment:
    """Cancel an appointment."""
    return save(key, found, cancelled=True)


@api.get("/operations/{key}")
async def get_operation(key: str) -> Appointment | None:
    return operations.get(key)


@api.post("/testing/lose")
async def lose_next_answer() -> None:
    api.state.flaky = True


@api.post("/testing/change")
async def change() -> None:
    appointments["A-1"].version += 1


@api.post("/testing/state")
async def state() -> dict[str, Appointment]:
    return appointments


@api.post("/testing/reset")
def reset() -> None:
    api.state.flaky = False
    appointments.clear()
    for id, patient, days in [("A-1", "ana", 7), ("A-2", "ben", 1)]:
        at = datetime.combine(datetime.now(UTC) + timedelta(days), HOURS[0])
        appointments[id] = Appointment(id=id, patient=patient, at=at)


reset()
