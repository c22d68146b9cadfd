"""The same as `yolocs export`. Run it with --help for the flags."""

from yolocs.cli import main

if __name__ == "__main__":
    main("export")
