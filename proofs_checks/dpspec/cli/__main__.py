"""`python -m dpspec.cli` is the `dpspec` command."""

from ._main import main

if __name__ == "__main__":
    main()
