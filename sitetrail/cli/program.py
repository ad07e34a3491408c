"""The command line from start to end: parse what was typed, run that command, and turn errors into exit codes."""

import gc
import logging
import sys
from typing import NoReturn

from sitetrail.cli import options, terminal
from sitetrail.cli.signals import Signals
from sitetrail.model.errors import ExitCode, Stop, explaining_os_errors

log = logging.getLogger("sitetrail")


def main() -> NoReturn:
    gc.set_threshold(50_000)  # a crawl makes many objects and few cycles
    terminal.set_up()
    try:
        with explaining_os_errors():
            signals = Signals()
            typed = options.parse(signals.arguments(), terminal.program())
            is_for_a_program = getattr(typed, "json", False)
            terminal.set_verbosity(quiet="quiet" in typed or is_for_a_program, verbose="verbose" in typed)
            code: int = options.module_of(typed.command).run(typed, signals)
            sys.stdout.flush()
    except Stop as stop:
        log.error(f"sitetrail: {stop}")
        code = stop.code
    except BrokenPipeError:  # as under `| head`
        code = ExitCode.FINISHED
    terminal.close()
    gc.freeze()  # all is saved, and looking for cycles now would only take time
    sys.exit(code)
