"""Specifications as people write and save them."""

import json
import random
import subprocess
import sys

import pytest
import yaml

from recado import Assistant, ConfigError, anyone, read
from recado.sources import OpenAPI
from recado.sources.openapi.files import load
from recado.testing import Scripted
from tests.tools.bench import Bench

PETS = """\
openapi: 3.0.3
x-shared: &text {type: string, maxLength: 10}
paths:
  /pets:
    post:
      operationId: pets/add
      summary: Añadir
      responses:
        200: {description: Done}
      requestBody:
        required: true
        content:
          application/xml: {}
          application/json; charset=utf-8:
            schema:
              allOf:
                - $ref: '#/components/schemas/Pet'
                - required: [country]
components:
  schemas:
    Pet:
      type: object
      required: [id]
      properties:
        id: {type: integer, readOnly: true}
        country: {<<: *text, enum: [NO, on, 12:30, 2040-01-02, 007, 5]}
        on: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 1e3}
        size: {type: string, enum: [s], nullable: true, pattern: '(?<broken'}
        mother: {$ref: '#/components/schemas/Pet'}
        chip: {oneOf: [{type: object}, {type: object}], example: 1, x-other: 2}
"""


def source(path):
    return OpenAPI(path, url="http://127.0.0.1", tools={"pets/add": read(allow=anyone)})


def schema(path):
    [tool] = source(path).tools()
    return tool.options.description, tool.options.schema


def saved(folder, text, name="api.yaml", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


async def test_the_gate_takes_what_the_specification_means(tmp_path, sqlite):
    api = source(saved(tmp_path, PETS))
    api["pets/add"].check(lambda: False)  # Whatever is valid stops here, unsent.
    valid = [{"country": each} for each in ("NO", "on", "12:30", "2040-01-02", "007", "5")]
    valid += [{"on": 1000}, {"size": None}, {"mother": {"mother": {}}}, {"chip": {}}]
    invalid = [{"country": None}, {"on": 0}, {"on": 1001}, {"id": 1}, {"mother": {"mother": 1}}]
    async with Assistant(Scripted(), tools=[api], store=sqlite) as assistant:
        bench = Bench(assistant)
        assert (await bench.spec()).schema["required"] == ["country"]
        for sent in valid + invalid:
            found = await bench.call("pets_add", **{"country": "NO"} | sent)
            assert found.status == ("refused" if sent in valid else "invalid_arguments"), sent


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    clean = saved(tmp_path, PETS)
    as_json = json.dumps(load(clean), indent="\t", ensure_ascii=False)
    for name, text in (("a.yml", f"---\n{PETS}\n...\n"), ("a.JSON", as_json)):
        assert schema(saved(tmp_path, text.replace("\n", "\r\n"), name, encoding)) == schema(clean)


def test_whatever_a_yaml_writer_writes_is_read_back(tmp_path):
    chance = random.Random(5)
    scalars = [None, True, 0, -7, 2.5, "", "no", "true", "1", "1.5", "a: b", "ñ\nx", "<<", "~"]

    def value(depth):
        kind, count = chance.randrange(3 if depth else 1), range(chance.randrange(4))
        if kind == 0:
            return chance.choice(scalars)
        items = [value(depth - 1) for _ in count]
        return items * 2 if kind == 1 else {f"{n}": each for n, each in enumerate(items)}

    for _ in range(100):
        written = value(3)
        text = yaml.safe_dump(written, default_flow_style=chance.choice([True, False]))
        assert load(saved(tmp_path, text)) == written


def test_references_lead_into_other_files_and_on_from_there(tmp_path):
    (tmp_path / "parts").mkdir()
    saved(
        tmp_path,
        "Pet: {properties: {country: {$ref: '#/Code'}}}\nCode: {$ref: code.json}",
        "parts/a b.yaml",
    )
    saved(tmp_path, '{"type": "string"}', "parts/code.json")
    path = saved(tmp_path, PETS.replace("#/components/schemas/", "parts/a%20b.yaml#/"))
    assert schema(path)[1]["properties"] == {"country": {"type": "string"}}


LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.yaml", "a: 1\n\tb: 2", "line 2"),
        ("a.json", '{\n"a": 1,}', "line 2"),
        ("a.yaml", "", "has no `openapi"),
        ("a.yaml", "a: 1\n---\nb: 2", "several documents"),
        ("a.yaml", "a: &a [*a]", "unknown alias"),
        ("a.yaml", "[" * 500, "nested deeper"),
        ("a.json", "[" * 100_000, "while decoding a JSON array"),
        ("a.yaml", LAUGHS, "aliases stand for over"),
    ],
    ids=lambda each: each[:12],
)
def test_a_file_that_cannot_be_read_is_named_with_the_cause(tmp_path, name, text, cause):
    with pytest.raises(ConfigError, match=f"{name}.*{cause}"):
        source(saved(tmp_path, text, name))


def test_naming_the_sources_loads_none_of_their_libraries():
    code = "import sys, recado.sources; assert not {'yaml', 'mcp', 'asyncpg'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
