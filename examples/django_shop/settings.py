import os

INSTALLED_APPS = ["examples.django_shop"]
ROOT_URLCONF = "examples.django_shop.urls"
ALLOWED_HOSTS = ["localhost", "127.0.0.1"]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": "shops.db",
        "OPTIONS": {"transaction_mode": "IMMEDIATE"},
    }
}

RECADO_MODEL = os.environ.get("RECADO_MODEL", "local")
RECADO_STORE = "sqlite:///shops-recado.db"
