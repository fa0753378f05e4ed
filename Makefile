PYTHON ?= python3

.PHONY: demo test benchmark clean

demo: .venv-demo/ready
	.venv-demo/bin/python scripts/demo.py build/demo
	.venv-demo/bin/roomprint analyze build/demo/synthetic-speech.wav
	.venv-demo/bin/roomprint measure build/demo/simulated-room.wav

test: .venv/ready
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/pytest

benchmark: .venv/ready
	.venv/bin/pip install --quiet --editable '.[benchmark]'
	.venv/bin/python -m benchmarks

clean:
	rm -rf .venv .venv-demo build

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet torch==2.13.0
	.venv/bin/pip install --quiet --editable '.[test]'
	touch $@
