"""The commands, and how a run of one ends."""

import atexit
import errno
import gc
import os
import signal
import sys
import warnings
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated, Any

import typer

from grnjax import __version__
from grnjax.cli.console import say
from grnjax.cli.groups import ungrouped
from grnjax.errors import InputError
from grnjax.io.cache import cache_folder, drop_unreadable, trim_compiled

COMMANDS = (
    "demo",
    "inspect",
    "changes",
    "drivers",
    "infer",
    "settings",
    "complete",
    "score",
    "report",
    "paper",
    "export",
    "reproducibility",
    "suggest",
    "fit",
    "simulate",
    "steer",
    "repeat",
)
_OUT_OF_MEMORY = (
    "Out of memory. Use a machine, or ask for a job, with more; or give fewer genes or samples. "
    "Reading takes about 50 bytes for each cell of a table."
)

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name in COMMANDS:
    app.command()(ungrouped(getattr(import_module(f"grnjax.cli.{name}"), name)))


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Learn gene regulatory networks, and models of them, from expression time series."""
    if version:
        print(f"grnjax {__version__}")
        raise typer.Exit


def main() -> None:
    """Exit with 0 on success, 2 for bad input, 1 if the system fails, and 128 + n on signal n."""
    _speed_up_process()
    if isinstance(sys.stdout, TextIOWrapper):
        # A pipe gets UTF-8, as the files do, whatever the locale.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    signal.signal(signal.SIGTERM, _stop)
    warnings.showwarning = _show_warning
    try:
        app()
    except InputError as error:
        _fail(str(error), 2)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        _fail(f"{error.filename}: {error.strerror}. Check the path.", 2)
    except MemoryError:
        _fail(_OUT_OF_MEMORY, 1)
    except OSError as error:
        if error.errno == errno.ENOMEM:
            _fail(_OUT_OF_MEMORY, 1)
        _fail(f"{error}. Mend that and repeat the command; it resumes from its checkpoint.", 1)


def _speed_up_process() -> None:
    """Collect garbage less often, and turn on JAX's persistent cache unless the user has set it."""
    # Imports and tracing make a million lasting objects, which each full collection would walk.
    gc.set_threshold(500_000)  # no collection until the imports are over
    gc.callbacks.append(lambda *_: gc.set_threshold(20_000))
    atexit.register(gc.freeze)
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache_folder()))
    atexit.register(trim_compiled, cache_folder())
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    os.environ.setdefault("EQX_ON_ERROR", "nan")  # an error callback keeps code out of the cache
    if not os.environ.get("JAX_PLATFORMS"):
        os.environ.setdefault("JAX_DEFAULT_DEVICE", "cpu")  # work that gains asks for the GPU


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    if not drop_unreadable(Path(os.environ["JAX_COMPILATION_CACHE_DIR"]), str(message)):
        say(str(message), "warning")


def _stop(number: int, _frame: Any) -> None:
    raise SystemExit(128 + number)  # the runner saves a checkpoint as this passes


def _fail(message: str, status: int) -> None:
    print(f"Error: {message}", file=sys.stderr)
    raise SystemExit(status)
