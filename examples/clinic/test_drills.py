import pytest

from examples.clinic.assistant import assistant
from examples.clinic.staging import control, reset, state
from recado import User
from recado.testing import call
from recado.testing.drills import Drill


@pytest.mark.drills(
    call("book_appointment", at="in 3 days at 10 am"),
    call("move_appointment", appointment="A-1", at="in 3 days at 10 am"),
    call("cancel_appointment", appointment="A-1"),
)
def test_drills(drill: Drill) -> None:
    reset()
    drill(
        assistant,
        user=User("ana"),
        effects=lambda: sum(each["version"] for each in state().values()),
        lose_answer=lambda: control("lose"),
        change=lambda: control("change"),
        foreign={"appointment": "A-2"},
    )
