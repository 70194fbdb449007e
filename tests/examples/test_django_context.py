from tests.examples.processes import python

PROGRAM = """
import django
from django.utils import timezone, translation

django.setup()
from recado import Assistant, User, anyone, read, write
from recado.testing import Scripted

def report():
    print(translation.get_language(), timezone.get_current_timezone_name())

async def report_async():
    report()

tools = [read(report, allow=anyone), read(report_async, allow=anyone)]
tools.append(write(report, name="save", allow=anyone, auto=True))
with Assistant(Scripted(), tools=tools, store="sqlite:///:memory:").sync as sync:
    with translation.override("es"), timezone.override("Europe/Madrid"):
        for tool in ("report", "report_async", "save"):
            sync.call(tool, user=User("ana"))
    report()
    sync.call("report", user=User("ben"))
    sync.call("report_async", user=User("ben"))
"""


def test_a_tool_sees_the_language_and_time_zone_of_its_own_view_only(tmp_path):
    settings = "examples.django_shop.settings"
    done = python("-c", PROGRAM, cwd=tmp_path, DJANGO_SETTINGS_MODULE=settings)
    lines = done.stdout.splitlines()
    assert lines[:3] == ["es Europe/Madrid"] * 3, done.stderr
    assert lines[3] == lines[4] == lines[5] != lines[0]
