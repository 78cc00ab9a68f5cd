"""``python -m sccs``."""

from sccs.cli import main

if __name__ == "__main__":
    main(prog_name="sccs")
