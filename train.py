"""The same as `yolocs train`. Run it with --help for the flags."""

from yolocs.cli import main

if __name__ == "__main__":
    main("train")
