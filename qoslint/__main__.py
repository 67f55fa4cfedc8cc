"""`python -m qoslint`."""

from qoslint.cli import main

if __name__ == "__main__":
    main()
