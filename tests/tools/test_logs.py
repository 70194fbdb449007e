import logging

import pytest

from recado import anyone, read
from recado.errors import Unanswered

FORGED = "x\nCRITICAL forged\x1b[2J\r\u2028"


def caused(text):
    error = RuntimeError("outer")
    error.__cause__ = ValueError(text)
    return error


def noted(text):
    error = ValueError("noted")
    error.add_note(text)
    return error


def grouped(text):
    return ExceptionGroup("several", [KeyError(1), caused(text)])


def require_text(log):
    assert "x\\nCRITICAL forged\\x1b[2J" in log
    assert not {"\x1b", "\r", "\u2028"} & set(log)


@pytest.mark.parametrize("error", [ValueError, Unanswered, caused, noted, grouped])
async def test_an_argument_in_an_exception_forges_no_line_of_the_log(start, caplog, error):
    @read(allow=anyone)
    def find(text: str) -> None:
        raise error(text)

    await (await start(find)).call("find", text=FORGED)
    require_text(caplog.text)
    assert error is Unanswered or "    raise error(text)\n" in caplog.text


def test_a_value_in_any_message_forges_no_line_of_the_log(caplog):
    logging.getLogger("recado").error("It said %s.", FORGED + "%s")
    require_text(caplog.text)
