# The tools come from the development environment, so that they are the versions that CI uses.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: .venv/bin/mypy --strict
        language: system
        types: [python]
        pass_filenames: false
      - id: lint-imports
        name: lint-imports
        entry: .venv/bin/lint-imports
        language: system
        types: [python]
        pass_filenames: false
      - id: example
        name: qoslint check examples/shop
        entry: .venv/bin/qoslint check --strict --fail-on note examples/shop
        language: system
        files: ^(examples/shop|qoslint|rules)/
        pass_filenames: false
