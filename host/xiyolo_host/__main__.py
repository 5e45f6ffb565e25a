"""`python -m xiyolo_host`, for a plain checkout and for torchrun."""

from xiyolo_host.cli.main import main

if __name__ == "__main__":
    main(prog_name="xiyolo-host")
