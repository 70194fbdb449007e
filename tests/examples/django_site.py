"""The Django example as gunicorn loads it in tests: a model on loopback, and some probes.

Django's settings are global, so it is never set up in pytest's own process.
"""

import os

from django.conf import settings
from django.core.management import call_command
from django.db import connections
from django.db.backends.signals import connection_created

from examples.django_shop.wsgi import application as site
from recado import User
from recado.models import OpenAIChat

settings.RECADO_MODEL = OpenAIChat("scripted", base_url=os.environ["MODEL_URL"])
opened = []


def remember(connection, **signal):
    opened.append(connection)


def prepare():
    from examples.django_shop.models import seed

    call_command("migrate", run_syncdb=True, verbosity=0)
    seed()


def application(environ, start_response):
    """The site, with the worker's id and its number of open connections in each response."""
    heads = []
    response = site(environ, lambda *head: heads.append(head))
    body = list(response)
    response.close()
    [(status, headers)] = heads
    left_open = sum(each.connection is not None for each in opened)
    probes = {"Worker": os.getpid(), "Opened": len(opened), "Left-Open": left_open}
    start_response(status, [*headers, *((name, str(value)) for name, value in probes.items())])
    return body


def already_used():
    from examples.django_shop.assistant import assistant

    assert assistant.sync.ask("Hello", user=User("ana", "tea")).text == "Anything else?"
    connections.close_all()
    return application


connection_created.connect(remember)
