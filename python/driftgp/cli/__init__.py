"""The command `driftgp`. A command imports what it needs when it runs, so that help is quick."""

from __future__ import annotations

import gc
import io
import sys
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import click

from driftgp import __version__
from driftgp._errors import InputError, ModelWarning
from driftgp.cli import _options
from driftgp.cli._messages import tell

if TYPE_CHECKING:
    from driftgp.cli._settings import Settings

FAILED, INTERRUPTED = 1, 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # more than the imports of a command make


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="driftgp %(version)s")
def driftgp() -> None:
    """Learn dx = a(x) dt + b(x) dW from a recording: the drift a and the diffusion b, with bands.

    \b
    Examples:
      driftgp demo
      driftgp fit rates.csv --plot rates.png
      driftgp fit trace.npy --rate 1000 --out curves.csv
      driftgp windows grid.csv --column frequency --window 2000

    Results go to standard output and messages to standard error. The exit code is 0 for success,
    1 if a file could not be read, fitted or written, and 2 for a mistake in the command.
    """


@driftgp.command()
@click.argument("files", metavar="FILE...", nargs=-1)
@_options.reading
@_options.force
@_options.umbrellas
@click.option(
    "--together",
    is_flag=True,
    help="Fit all files, or the rows or columns of one, as recordings of one system.",
)
@_options.model
@_options.questions
@_options.diffusivity
@_options.outputs("the curves and their 95% bands")
@click.option("--save", metavar="PATH", help="Save the fit, for driftgp.load.")
def fit(files: tuple[str, ...], umbrellas: str | None, per_radian: bool, **options: Any) -> int:
    """Fit files, and print each fit, its answers and its diagnosis.

    FILE is text, a spreadsheet, .parquet, .npy, .npz, .mat, .h5, .nc, .tdms, .edf or .wav, or - for
    standard input. With several files, each output's name gets that of its file: in place of
    {name}, or else before its ending. Under a known force, the curves are those without it, and
    come with the free energy.

    \b
    Examples:
      driftgp fit rates.csv --time-unit year --plot rates.png
      driftgp fit bead.txt --column 1 --time 2 --out curves.csv
      driftgp fit core.csv --column d18O --time Age --age --missing -999
      driftgp fit tracks.csv --column x --track particle --dt 0.05
      driftgp fit COLVAR --column psi
      driftgp fit rates.csv --test-drift linear --test-diffusion power --forecast 5.2 30
      driftgp fit trials/*.npy --rate 1000 --out 'curves/{name}.csv'
      driftgp fit trials/*.npy --rate 1000 --together --json
      driftgp fit abf*.traj --together -c z --force fa_z --kT 0.596 --dt 0.002
      driftgp fit --umbrellas metadata.txt --kT 0.596 --out profile.csv
      driftgp fit run*.xvg --umbrellas centres.dat --kT 2.494 --per-radian
    """
    if umbrellas is None and not files:
        raise click.UsageError("Missing argument 'FILE...'.")
    if umbrellas is None and per_radian:
        raise click.UsageError("--per-radian is for the springs of --umbrellas")
    from driftgp.cli._fit import run, run_umbrellas

    settings = _settings_of(options)
    if umbrellas is None:
        return 0 if run(files, settings) else FAILED
    return 0 if run_umbrellas(umbrellas, files, per_radian, settings) else FAILED


@driftgp.command()
@click.argument("file")
@_options.count_option(
    "--window",
    help="Samples in a window.  [default: a quarter of the recording]",
)
@_options.count_option(
    "--step",
    help="Samples from one window to the next.  [default: a quarter of a window]",
)
@_options.reading
@_options.force
@_options.model
@_options.diffusivity
@_options.outputs("a row for each window")
def windows(file: str, window: int | None, step: int | None, **options: Any) -> int:
    """Follow the restoring rate and the diffusion over time.

    Fits a window that slides along FILE. A restoring rate that falls towards zero is the early
    warning of a tipping point.

    \b
    Examples:
      driftgp windows grid.csv --column frequency --window 2000 --plot warning.png
      driftgp windows trace.npy --dt 0.01 --window 50000 --step 10000 --out windows.csv
    """
    from driftgp.cli._windows import run

    run(file, window, step, _settings_of(options))
    return 0


@driftgp.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--column",
    "-c",
    metavar="COLUMN",
    multiple=True,
    help="A variable: a name, or a position from 1. Repeatable.",
)
@click.option(
    "--input",
    "inputs",
    metavar="COLUMN",
    multiple=True,
    help="A column that drives the variables, or time. Repeatable.",
)
@_options.table_layout
@_options.count_option("--track-length", help="A new track starts after every N rows.")
@click.option("--side-by-side", is_flag=True, help="The files hold columns, not tracks.")
@_options.field_model
@_options.outputs("the field and its 95% bands")
@click.option("--save", metavar="PATH", help="Save the field, for driftgp.load.")
def field(
    files: tuple[str, ...],
    inputs: tuple[str, ...],
    side_by_side: bool,
    track_length: int | None,
    **options: Any,
) -> int:
    """Fit several variables, inertia or inputs.

    Prints the field, its equilibria, its formula and its diagnosis. Several files are tracks of one
    system. The clock must be regular, but may have gaps.

    \b
    Examples:
      driftgp field tracks.csv -c x -c y --track particle --rate 30 --plot map.png
      driftgp field angle.txt --dt 0.01 --order 2
      driftgp field turbine.csv -c power --input wind
      driftgp field COLVAR -c phi -c psi
    """
    from driftgp.cli._field import run

    run(files, inputs, side_by_side, track_length, _settings_of(options))
    return 0


@driftgp.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@_options.reading
@_options.force
@_options.model
@_options.diffusivity
@_options.outputs("a row for each recording", picture=False)
def features(files: tuple[str, ...], **options: Any) -> int:
    """Fit each file or track on its own, and give a row for each.

    A row has the mean of x, the restoring rate and the diffusion, with 95% bands.

    \b
    Examples:
      driftgp features trials/*.npy --rate 1000 --out features.csv
      driftgp features tracks.csv --column x --track particle --dt 0.05 --diffusivity
    """
    from driftgp.cli._groups import run_features

    return 0 if run_features(files, _settings_of(options)) else FAILED


@driftgp.command()
@click.argument("first")
@click.argument("second")
@_options.reading
@_options.force
@_options.model
@_options.outputs("the mean curves and their differences")
def compare(first: str, second: str, **options: Any) -> int:
    """Test whether two groups of recordings differ.

    FIRST and SECOND are each a folder, a pattern in quotes, or a file. Each file, or each track of
    a file, is one member, and must come from a subject of its own.

    \b
    Examples:
      driftgp compare controls patients --rate 100 --plot groups.png
      driftgp compare 'sway/young*.csv' 'sway/old*.csv' --column x
    """
    from driftgp.cli._groups import run_compare

    return 0 if run_compare(first, second, _settings_of(options)) else FAILED


@driftgp.command()
@click.argument("saved")
@_options.simulation
def simulate(saved: str, **options: Any) -> int:
    """Write paths of a saved fit as CSV, without measurement noise.

    \b
    Example:
      driftgp fit rates.csv --save rates.driftgp
      driftgp simulate rates.driftgp -n 1000 --paths 20 --seed 1 --out paths.csv
    """
    from driftgp.cli._simulate import run

    run(saved, **options)
    return 0


@driftgp.command()
@click.option(
    "--output",
    "--plot",
    "-o",
    metavar="PATH",
    default="driftgp-demo.png",
    show_default=True,
    help="The picture to write.",
)
def demo(output: str) -> int:
    """Fit and draw a simulated double well and real sunspots."""
    from driftgp.cli._demo import run

    run(output)
    return 0


def _settings_of(options: dict[str, Any]) -> Settings:
    from driftgp.cli._settings import settings_of

    return settings_of(options)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Runs the command line. A user's mistake ends in a message, never in a traceback."""
    if arguments is None:  # The process is ours. Searching its modules for garbage takes 30 ms.
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ModelWarning)  # each result's own are printed
            warnings.showwarning = lambda message, *_: tell("warning", message)
            status = driftgp.main(arguments, "driftgp", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except click.Abort:
        status = INTERRUPTED
    except (InputError, OSError, MemoryError) as error:
        tell("error", error)
        status = FAILED
    sys.exit(status)
