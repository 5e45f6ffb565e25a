"""Runs `xiyolo-host` in this process, with stdout and stderr apart."""

import json

from click.testing import CliRunner

from xiyolo_host.cli.main import main


def run_cli(*arguments, exit_code=0):
    outcome = CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)
    assert outcome.exit_code == exit_code, outcome.output
    return outcome


def run_json(*arguments, exit_code=0):
    return json.loads(run_cli(*arguments, "--json", exit_code=exit_code).stdout)
