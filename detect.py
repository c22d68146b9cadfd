"""The same as `yolocs detect`. Run it with --help for the flags."""

from yolocs.cli import main

if __name__ == "__main__":
    main("detect")
