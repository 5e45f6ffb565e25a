"""The entry point: finds the subcommands, and turns errors into one line and an exit code."""

import atexit
import gc
import pkgutil
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import click

from xiyolo_estimator.errors import UsageError, XiyoloError
from xiyolo_host.cli import commands

# What a GPU server with the usual scientific libraries may still lack.
_WHEELS = {"yaml": "PyYAML", "ai_edge_litert": "ai-edge-litert"} | {
    name: name for name in ("hotcoco", "flatbuffers", "paramiko", "platformdirs", "psutil")
}
_HOW_TO_GET = {
    module: f"This needs {wheel}. Run `pip install {wheel}` or, with no network, carry over what "
    f"`pip download {wheel}` fetches. docs/training.md lists the wheels for an offline server."
    for module, wheel in _WHEELS.items()
} | {
    "torch": "This needs torch, which the light install leaves out. Run `pip install torch` or, "
    "in a clone, `pip install '.[train]'`."
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        # Left to itself, click cuts a long first line short in the list of commands.
        command.short_help = (command.help or "").partition("\n")[0]
        return command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        names = self.list_commands(ctx)
        close = get_close_matches(args[0].lower(), names, n=1)
        if close and args[0] not in names and not ctx.resilient_parsing:
            ctx.fail(f"There is no command {args[0]!r}. Did you mean {close[0]}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise click.UsageError(str(error)) from error
        except XiyoloError as error:
            raise click.ClickException(str(error)) from error
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` leaves
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error
        except ModuleNotFoundError as error:
            if error.name not in _HOW_TO_GET:
                raise
            raise click.ClickException(_HOW_TO_GET[error.name]) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="xiyolo")
def main() -> None:
    """Measure, predict and cut the energy that object detectors use on a drone.

    \b
    Example:
      xiyolo-host measure xiyolo-n --device sim
    """
    # Searching the libraries' objects for cycles, as they load and at exit, slows a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
