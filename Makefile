PYTHON ?= python3
BIN := .venv/bin
INSTALL := -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
EXTRAS := local,server,postgres,otel,mcp,pdf,slack,pydantic-ai,openai-agents,langchain,examples,dev
SUITE := -m pytest --numprocesses 4 --dist worksteal
# Other people's test data. Only the targets that name these read them.
RECORDINGS ?= ../shared/recordings
CONVERSATIONS ?= ../shared/conversations
BFCL ?= ../shared/bfcl
# The tests start hundreds of processes. Without its cache, each would compile Recado anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint package oldest programs postgres chaos mutants fuzz conformance replay train bench bfcl bfcl-model embedded agentdojo peers

demo: .venv/demo
	@$(BIN)/recado demo $(ARGS)

test: programs
	$(BIN)/python $(SUITE) $(ARGS)

# The anyio that goes with the bounds has a plug-in that today's pytest warns of. The Schemathesis
# that does sends headers that aren't HTTP, and blames the application for uvicorn's answer.
oldest: programs .venv-oldest/ready
	.venv-oldest/bin/python $(SUITE) -p no:anyio -k 'not schemathesis' $(ARGS)

package: postgres
	$(BIN)/pytest tests/packaging/installed.py $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

programs: postgres
	$(BIN)/python -m tests.server.agents.install
	$(BIN)/python -m tests.browser.install

postgres: .venv/dev
	$(BIN)/python -m tests.postgres

chaos: postgres
	$(BIN)/python -m tests.chaos $(ARGS)

mutants: .venv/dev
	$(BIN)/python -m tests.mutants $(ARGS)

fuzz: .venv/dev
	$(BIN)/python -m tests.fuzz 180 $(ARGS)

conformance: .venv/dev
	$(BIN)/python -m tests.conformance $(RECORDINGS)

replay: .venv/dev
	$(BIN)/python -m evidence.replay $(CONVERSATIONS) $(ARGS)

train: .venv/dev
	$(BIN)/python -m training $(CONVERSATIONS) $(ARGS)

bench: postgres .venv-peers/ready
	$(BIN)/python -m bench.turns --peers .venv-peers/bin/python $(ARGS)

bfcl: .venv/dev
	$(BIN)/python -m evidence.bfcl.gate $(BFCL)

bfcl-model: .venv/dev
	$(BIN)/python -m evidence.bfcl.model $(BFCL) $(ARGS)

embedded: .venv/dev
	$(BIN)/recado eval evidence/embedded/held_out.yaml --min-pass 0 --out build/embedded \
		--assistant recado.demo:assistant --assistant evidence.embedded.bare:bare $(ARGS)

agentdojo: .venv-dojo/ready
	.venv-dojo/bin/python -m evidence.dojo

peers: postgres .venv-faults/ready
	$(BIN)/python -m evidence.peers --peers .venv-faults/bin/python $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Recado needs Python 3.11 or later." if sys.version_info < (3, 11) else 0)'
	@$(PYTHON) -m venv .venv

.venv/demo: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Recado into .venv ..." >&2
	@$(BIN)/python $(INSTALL) --editable '.[local,server]' </dev/null >&2
	@touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python $(INSTALL) --no-compile --editable '.[$(EXTRAS)]'
	@touch $@

# Development tools, and what we don't import, are the newest that go with the lower bounds.
.venv-oldest/ready: pyproject.toml | .venv/dev
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(@D)
	$(BIN)/python -m tests.packaging.declared > $(@D)/bounds.txt
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(@D) \
		--constraint $(@D)/bounds.txt --editable '.[$(EXTRAS)]'
	@touch $@

.venv-peers/ready: bench/peers.txt
.venv-faults/ready: evidence/peers/pins.txt
.venv-peers/ready .venv-faults/ready:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --quiet --requirement $^
	@touch $@

# One of AgentDojo's libraries needs an older websockets, which Recado itself doesn't import.
.venv-dojo/ready: evidence/dojo/pins.txt pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-dojo
	grep -v '^websockets==' constraints.txt > .venv-dojo/constraints.txt
	.venv-dojo/bin/python -m pip install --quiet --constraint .venv-dojo/constraints.txt \
		--editable . --requirement $<
	@touch $@
