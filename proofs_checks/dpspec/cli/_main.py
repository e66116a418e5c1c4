"""The entry point: lists the commands, loads the one asked for, and reports bad input."""

import pkgutil
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from ._streams import FailSafeStream, fail_safe_streams

# Where each command is, and its summary, which is here so that --help imports no command.
_COMMANDS = {
    "audit": ("_auditing:audit", "Search for a violation of each privacy claim in a TOML file."),
    "trace": ("_auditing:trace", "Measure the privacy loss of each pipeline in a TOML file."),
    "replay": ("_auditing:replay", "Confirm a saved witness on fresh draws."),
    "init": ("_init:command", "Write a starter audit."),
    "prove": ("_prove:command", "Prove or refute a privacy claim on a finite domain."),
    "verify": ("_verify:command", "Check the ledger of claims."),
    "sfat": ("_dimensions:sfat", "Compute the sfat, fat or Littlestone dimension of a class."),
    "curve": ("_dimensions:curve", "Compute sfat at every scale."),
    "family": ("_family:command", "Write a built-in class, or bound an infinite one."),
    "certificate": ("_certificate:command", "Check a saved shattered tree."),
    "learn": ("_models:learn", "Fit a private regression model to a CSV."),
    "predict": ("_models:predict", "Apply a model to a CSV."),
    "describe": ("_models:describe", "Show trees, curves or a linear model in words."),
    "plan": ("_plan:command", "Estimate the sample sizes that the learners need."),
    "conform": ("_conform:command", "Test a port against the reference."),
    "serve": ("_serve:command", "Answer the port protocol as the reference."),
}

# These commands call the user's code directly, so the whole command runs in a child process.
# The other commands that run the user's code start their own process for it.
_SUPERVISED = ("prove", "verify")

_REFUTED = 1
_BAD_INPUT = 2
_INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            from dpspec._files._structure import suggestion

            if ctx.resilient_parsing:
                return None
            ctx.fail(f"There is no command {cmd_name!r}. {suggestion(cmd_name, _COMMANDS)}")
        command: click.Command = pkgutil.resolve_name(f"dpspec.cli.{_COMMANDS[cmd_name][0]}")
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (Exception, KeyboardInterrupt):
            raise
        except BaseException as error:  # Left to Python it would exit 0 or 1, as a verdict does.
            raise click.ClickException(
                f"Your code raised {error!r}, so there is no verdict. "
                "Let it return, or raise an ordinary exception."
            ) from None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dpspec", prog_name="dpspec")
def _dpspec() -> None:
    """An executable specification of differential privacy, and tools to check code against it.

    Exit status: 0 all as claimed; 1 something was refuted or violated; 2 bad input, or could not
    test.
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line and exit with its status."""
    name = next((word for word in sys.argv[1:] if not word.startswith("-")), None)
    if arguments is not None or name not in _SUPERVISED:
        sys.exit(_status(arguments))
    from ._supervising import NoVerdict, supervised

    try:
        sys.exit(supervised(lambda: _status(None)))
    except NoVerdict as error:
        with fail_safe_streams():
            sys.exit(_fail(f"Error: {error}", _BAD_INPUT))


def _status(arguments: Sequence[str] | None) -> int:
    with fail_safe_streams() as stdout:
        status = _run(arguments, stdout)
        stdout.flush()
        if stdout.failure:
            status = _report_lost_output(stdout.failure, status)
    return status


def _run(arguments: Sequence[str] | None, stdout: FailSafeStream) -> int:
    try:
        status = _dpspec.main(arguments, prog_name="dpspec", standalone_mode=False)
    except click.Abort:
        return _fail("Interrupted.", _INTERRUPTED)
    except click.ClickException as error:
        error.show(sys.stderr)
        return _BAD_INPUT
    except SystemExit as stop:
        # click answers a broken pipe with exit status 1.
        if not isinstance(stop.__context__, BrokenPipeError):
            raise
        stdout.fail(stop.__context__)
        return _BAD_INPUT
    except Exception as error:
        return _fail(_explain(error), _BAD_INPUT)
    return status if isinstance(status, int) else 0  # A command with no verdict returns None.


def _report_lost_output(failure: OSError, status: int) -> int:
    """Return the status of a run whose output did not all arrive, which is never 0 or 1."""
    if isinstance(failure, BrokenPipeError) and status != _REFUTED:  # As with `| head`.
        return max(status, _BAD_INPUT)
    refuted = " Something was refuted or violated." if status == _REFUTED else ""
    return _fail(
        f"Error: stdout cannot be written: {failure.strerror}. Send it elsewhere.{refuted}",
        max(status, _BAD_INPUT),
    )


def _explain(error: Exception) -> str:
    import traceback

    from dpspec.definitions import InputError

    if isinstance(error, InputError):
        return f"Error: {error}"
    # Left to Python this would exit 1, which a pipeline reads as "refuted".
    return "".join([*traceback.format_exception(error), "This is a fault in dpspec. Report it."])


def _fail(message: str, status: int) -> int:
    from ._terminal import warn

    warn(message)
    return status
