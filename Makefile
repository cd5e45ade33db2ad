PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test check check-wheel bench pins

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --requirements requirements.txt --editable .
	touch $@

demo: install
	$(BIN)/crystalline demo

test: install
	$(BIN)/pytest -q -rs -n auto --dist worksteal
	$(BIN)/python -m tests.on_postgres -q -n auto --dist worksteal

check: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DJANGO_SETTINGS_MODULE=tests.settings $(BIN)/python manage.py makemigrations --check --dry-run

# Builds the wheel, and uses it outside the checkout. FROM=git+file://$PWD tries that way of installing.
check-wheel: install
	tests/shipping/check-wheel $(FROM)

# CORPUS is a folder of markdown files, or an archive of one. See docs/benchmarks.md.
bench: install
	$(BIN)/python -m benchmarks $(CORPUS)

# requirements.txt pins what pyproject.toml declares.
pins:
	$(BIN)/uv pip compile --quiet --universal --upgrade --python-version 3.15 --extra dev --no-header --no-annotate \
		pyproject.toml --output-file requirements.txt

# The real harness programs list what was provisioned. Needs Node 26, and downloads them: CI does not run this.
HARNESSES := $(CURDIR)/.venv/harnesses
.PHONY: test-harnesses
test-harnesses: install
	npm install --silent --prefix $(HARNESSES) \
		@anthropic-ai/claude-code @openai/codex @github/copilot @google/gemini-cli @qwen-code/qwen-code skills
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python $(HARNESSES)/python
	$(BIN)/uv pip install --quiet --python $(HARNESSES)/python skills-ref
	HARNESS_PATH=$(HARNESSES)/node_modules/.bin:$(HARNESSES)/python/bin:$$(dirname "$$(node -p process.execPath)") \
		$(BIN)/pytest -q tests/provisioning/test_real_harnesses.py tests/runs/test_fence.py

# The state machine of the access rule, with many more and longer stories.
.PHONY: test-long mutate
test-long: install
	PROOF_STORIES=30 PROOF_STEPS=150 $(BIN)/pytest -q -n auto tests/proof/test_machine.py

# Hundreds of kills at random points, and many more damaged files and requests.
.PHONY: test-faults
test-faults: install
	KILLS=30 FUZZ_ROUNDS=300 $(BIN)/pytest -q -n auto --dist worksteal tests/faults

# Takes each check out of the rule, the projection and the backup in turn. MUTATE="--mutants judge.py" narrows it.
mutate: install
	$(BIN)/pytest -q -p tests.proof.mutate $(MUTATE) tests/proof/test_rule_checks.py tests/proof/test_checks.py \
		tests/proof/test_old_text.py tests/reflection/test_sharing.py tests/reflection/test_withholding.py \
		tests/backup tests/github/test_repository_half.py
