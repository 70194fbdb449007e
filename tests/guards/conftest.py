from tests.chat.conftest import ANA, Delivery, Shop, opened, shop  # noqa: F401
