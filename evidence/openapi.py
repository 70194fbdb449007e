"""Sends generated bodies through every operation of an OpenAPI file that takes one.

Schemathesis makes the valid bodies. Each is proposed, approved and sent to a server on loopback.
It fails if one is refused or arrives changed. Parameters are left out: this is about bodies.
"""

import argparse
import asyncio
import contextlib
import email
import email.policy
import json
import random
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import parse_qsl

import hypothesis
import schemathesis
from aiohttp import web

from recado import Assistant, ConfigError, User, anyone, write
from recado.sources import OpenAPI
from recado.sources.openapi.operation import identifier
from recado.testing import Scripted

ANA = User("ana")
FORM, MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


def resolved(spec, node):
    while isinstance(node, dict) and "$ref" in node:
        steps, node = node["$ref"].split("/")[1:], spec
        for step in steps:
            step = (
                step.replace("~1", "/").replace("~0", "~").replace("%7B", "{").replace("%7D", "}")
            )
            node = node[int(step) if isinstance(node, list) else step]
    return node


def bodies_only(spec):
    """The same file, with each request body as a POST under /0, /1 and so on. And their names."""
    names, paths = {}, {}
    for path, item in spec["paths"].items():
        for method in ("post", "put", "patch", "delete"):
            body = resolved(spec, item.get(method, {}).get("requestBody")) or {}
            if content := body.get("content"):
                usual = (each for each in ("application/json", FORM, MULTIPART) if each in content)
                media = next(usual, next(iter(content)))
                body = {"required": True, "content": {media: content[media]}}
                names[route := f"/{len(paths)}"] = f"{method.upper()} {path}"
                paths[route] = {"post": {"requestBody": body, "responses": {}}}
    return spec | {"paths": spec["paths"] | paths}, names


def generated(operation, count):
    bodies = []

    @hypothesis.seed(1)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(operation.as_strategy())
    def collect(case):
        bodies.append(case.body)

    with contextlib.suppress(Exception):  # Some schemas are beyond the generator.
        collect()
    return bodies


def declared(spec, schema, depth=8):
    """The names that a schema or its parts give to properties."""
    schema = resolved(spec, schema)
    parts = [each for word in ("allOf", "anyOf", "oneOf") for each in schema.get(word, ())]
    inner = [declared(spec, each, depth - 1) for each in parts if depth]
    return set(schema.get("properties", ())).union(schema.get("required", ()), *inner)


def as_arguments(body, offered, names):
    """And the body that they stand for.

    Most schemas don't forbid further properties, and the generator invents some. At the top of a
    body those are left out, unless the tool takes them.
    """
    if list(offered) == ["body"] and not (isinstance(body, dict) and names == {"body"}):
        return {"body": body}, body
    named = {name: value for name, value in body.items() if name in names}
    arguments = {identifier(name): value for name, value in named.items()}
    if "other_fields" in offered and len(named) < len(body):
        return arguments | {"other_fields": {n: body[n] for n in body if n not in named}}, body
    return arguments, named


def leaves(name, value):
    """A form has only texts under names, and no way to say null, [] or {}."""
    if isinstance(value, dict):
        return [leaf for key, each in value.items() for leaf in leaves(f"{name}[{key}]", each)]
    if isinstance(value, list):
        return [leaf for n, each in enumerate(value) for leaf in leaves(f"{name}[{n}]", each)]
    return [] if value is None else [(name, value)]


def is_same(text, value):
    try:
        return text == value if isinstance(value, str) else json.loads(text) == value
    except ValueError:
        return False


def arrived(body, content_type, data, encoding):
    if content_type.startswith(FORM):
        pairs = parse_qsl(data.decode(), keep_blank_values=True)
    elif content_type.startswith(MULTIPART):
        head = f"Content-Type: {content_type}\r\n\r\n".encode()
        pairs = [
            (
                it.get_param("name", header="content-disposition"),
                it.get_payload(decode=True).decode(),
            )
            for it in email.message_from_bytes(head + data, policy=email.policy.HTTP).iter_parts()
        ]
    else:
        return json.loads(data) == body if "json" in content_type else is_same(data.decode(), body)
    expected = []
    for name, value in body.items():
        how = encoding.get(name, {})
        if how.get("style") == "deepObject":
            expected += leaves(name, value)
        elif isinstance(value, list) and "json" not in how.get("contentType", ""):
            expected += [(name, each) for each in value]
        elif value is not None:
            expected.append((name, value))
    return len(pairs) == len(expected) and all(
        name == wanted and is_same(text, value)
        for (name, text), (wanted, value) in zip(
            sorted(pairs, key=lambda pair: pair[0]),
            sorted(expected, key=lambda pair: pair[0]),
            strict=True,
        )
    )


async def outcomes(spec, route, bodies, url, received):
    [about] = spec["paths"][route]["post"]["requestBody"]["content"].values()
    api = OpenAPI(spec, url=url, tools={f"POST {route}": write(allow=anyone, name="it")})
    names = declared(spec, about.get("schema", {}))
    async with Assistant(Scripted("Hello."), tools=[api], store="sqlite:///:memory:") as assistant:
        await assistant.ask("Hi", user=ANA)
        offered = assistant.model.requests[0].tools[0].schema["properties"]
        for body in bodies:
            if not isinstance(body, dict) and list(offered) != ["body"]:
                continue  # A schema with properties and no `type` also allows null, or 7.
            arguments, body = as_arguments(body, offered, names)
            try:
                text = json.dumps([arguments, body], ensure_ascii=False, allow_nan=False)
                arguments, body = json.loads(text.encode())
            except (TypeError, ValueError):
                continue  # A file, which no model can send.
            reply = await assistant.call("it", arguments, user=ANA)
            if not reply.proposals:
                yield "refused", f"{reply.calls[0].message} {arguments!r:.300}"
                continue
            [receipt] = (await assistant.approve(reply.proposals[0].id, user=ANA)).receipts
            if "would make it another name" in receipt.text:
                yield "with a key that a form can't hold, refused on purpose", ""
            elif receipt.state != "succeeded":
                yield "refused", receipt.text[-200:]
            elif arrived(body, *received[-1], about.get("encoding", {})):
                yield "unchanged", ""
            else:
                yield "changed", f"{body!r:.300} as {received[-1][1]!r:.300}"


async def check(path, options, url, received):
    spec, names = bodies_only(json.loads(path.read_bytes()))
    generator = schemathesis.openapi.from_dict(spec)
    generator.config.generation.update(allow_x00=False)
    chosen = random.Random(1).sample(list(names), min(options.operations, len(names)))
    counts = Counter(operations=len(chosen), unsupported=0, unchanged=0, refused=0, changed=0)
    for route in chosen:
        bodies = generated(generator[route]["POST"], options.bodies)
        counts["with no body generated"] += not bodies
        try:
            async for outcome, detail in outcomes(spec, route, bodies, url, received):
                counts[outcome] += 1
                if detail:
                    print(f"  {outcome}: {names[route]}: {detail!r}", flush=True)
        except ConfigError as error:
            counts["unsupported"] += 1
            print(f"  unsupported: {names[route]}: {str(error).partition(': ')[2]}")
    print(f"{path.name}: {', '.join(f'{n} {what}' for what, n in counts.items())}", flush=True)
    return not (counts["refused"] or counts["changed"])


async def main(options):
    received = []

    async def record(request):
        received[:] = [(request.headers.get("Content-Type", ""), await request.read())]
        return web.json_response({})

    runner = web.ServerRunner(web.Server(record))
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        return all([await check(path, options, url, received) for path in options.files])
    finally:
        await runner.cleanup()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="OpenAPI files in JSON")
    parser.add_argument("--bodies", type=int, default=10, help="for each operation")
    parser.add_argument("--operations", type=int, default=10_000, help="a sample of this many")
    sys.exit(not asyncio.run(main(parser.parse_args())))
