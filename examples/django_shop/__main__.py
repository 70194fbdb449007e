import os

import django
from django.core.management import call_command

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "examples.django_shop.settings")
django.setup()

from examples.django_shop.models import seed  # noqa: E402  (models need the setup above)

call_command("migrate", run_syncdb=True, verbosity=0)
seed()
call_command("runserver", os.environ.get("PORT", "8000"), use_reloader=False)
