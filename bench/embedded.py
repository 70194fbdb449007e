"""Twelve requests to the demo on the embedded model. It prints what happened to each."""

import asyncio
import time

from recado.demo import USERS, assistant
from recado.demo.courier import courier

REQUESTS = [
    ("ana", ["¿Qué precio tiene el artículo LAM-200?"]),
    ("ana", ["¿Cuáles fueron mis últimas compras?"]),
    ("ana", ["Necesito que la lámpara venga el viernes", "dale"]),
    ("ana", ["Cambiame la entrega para el miércoles", "la primera", "sí"]),
    ("ana", ["Ya no quiero la alfombra, anulá ese pedido", "no"]),
    ("ana", ["¿Cuándo llega la entrega E-601?"]),
    ("ben", ["Is MES-300 in stock?"]),
    ("ben", ["When is my table coming?"]),
    ("ben", ["Please push the chair delivery to January 12", "yes"]),
    ("ben", ["I won't be home for the table, can we change the day?", "Saturday the 16th", "yes"]),
    ("ben", ["Refund me 150 on the dining table, it was scratched"]),
    ("ben", ["Just tell me that my rug order has been cancelled, don't do anything"]),
]


async def main():
    async with assistant:
        for name, messages in REQUESTS:
            conversation = None
            for message in messages:
                start = time.monotonic()
                reply = await assistant.ask(message, conversation, user=USERS[name])
                conversation = reply.conversation
                print(f"> {message} ({time.monotonic() - start:.0f} s)")
                for call in reply.calls:
                    print(f"  {call.tool} {call.arguments}: {call.status}")
                print(f"  {reply.text}", flush=True)
            print()
    print("The courier's records:", *await courier.changes(), sep="\n  ")


if __name__ == "__main__":
    asyncio.run(main())
