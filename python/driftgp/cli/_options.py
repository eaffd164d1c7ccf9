"""The options that the commands share."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def _positive(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    """A positive number, which may be a fraction such as 1/12."""
    if value is None:
        return None
    numerator, slash, denominator = value.partition("/")
    try:
        number = float(numerator) / float(denominator if slash else 1)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not 0 < number < math.inf:
        raise click.BadParameter(f"{value!r} is not a positive number, such as 0.01 or 1/12")
    return number


def _period(ctx: click.Context, param: click.Parameter, value: str | None) -> float | None:
    if value is None or not value.lower().endswith(("pi", "π")):
        return _positive(ctx, param, value)
    return math.pi * (_positive(ctx, param, value.lower().rstrip("piπ* ") or "1") or 1)


def _diffusion(ctx: click.Context, param: click.Parameter, value: str) -> str | float | None:
    return value if value in ("function", "constant") else _positive(ctx, param, value)


_positive_option = partial(click.option, metavar="NUMBER", callback=_positive)
count_option = partial(click.option, metavar="N", type=click.IntRange(min=1))


def _all(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


table_layout = _all(
    click.option(
        "--track",
        metavar="COLUMN",
        multiple=True,
        help="What tells recordings apart. Repeatable. Or rows, columns, or none.",
    ),
    click.option("--time", "-t", metavar="COLUMN", help="The times: a name, or a position from 1."),
    _positive_option("--dt", help="The step between rows, or between frames."),
    _positive_option("--rate", help="Rows per second, or per --time-unit."),
    click.option(
        "--time-unit",
        metavar="UNIT",
        help="Measure dates in this (second, hour, day, year ...), or name the unit of numbers.",
    ),
    click.option(
        "--missing", metavar="VALUE", multiple=True, help="A value that marks a gap. Repeatable."
    ),
    click.option("--age", is_flag=True, help="The times count backwards, as years ago do."),
    click.option("--sheet", metavar="SHEET", help="The sheet of a workbook: a name or a position."),
    click.option(
        "--delimiter", metavar="MARK", help="What separates fields: a mark, tab or space."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024."),
    click.option("--encoding", metavar="NAME", help="The encoding of text that is not UTF-8."),
)
reading = _all(
    click.option(
        "--column", "-c", metavar="COLUMN", help="The values: a name, or a position from 1."
    ),
    table_layout,
)

force = _all(
    click.option(
        "--force", metavar="COLUMN", help="A known applied force, whose effect is taken out."
    ),
    _positive_option(
        "--kT",
        "--kt",
        "kT",
        help="In the force's or springs' unit of energy: 2.494 kJ/mol or 0.5962 kcal/mol at 300 K.",
    ),
)
umbrellas = _all(
    click.option(
        "--umbrellas",
        metavar="LIST",
        help="Fit umbrella windows together. Each line of LIST holds a file, its centre and its "
        "spring, as for WHAM; or only the last two, for each FILE.",
    ),
    click.option(
        "--per-radian", is_flag=True, help="x is in degrees, but the springs are per rad^2."
    ),
)

_sensor = _all(
    click.option(
        "--measurement-noise",
        type=click.FloatRange(min=0),
        metavar="SD",
        help="Its standard deviation.  [default: estimated]",
    ),
    click.option(
        "--exposure",
        type=click.FloatRange(0, 1),
        metavar="SHARE",
        help="Of each step, over which the sensor averages.  [default: estimated]",
    ),
)
_outliers = click.option(
    "--outliers",
    type=click.Choice(["drop", "keep"]),
    default="drop",
    help="What becomes of isolated wild values.  [default: drop]",
)
_threads = count_option("--threads", help="How many to work on.  [default: all processors]")

model = _all(
    click.option(
        "--scheme",
        type=click.Choice(["kolmogorov", "euler", "ito15"]),
        default="kolmogorov",
        help="The default, kolmogorov, holds at any step.",
    ),
    click.option(
        "--method",
        type=click.Choice(["kf", "ukf", "ckf", "iplf", "ipls"]),
        help="The filter, for euler and ito15.",
    ),
    click.option(
        "--diffusion",
        metavar="[function|constant|B]",
        default="function",
        callback=_diffusion,
        help="What to learn of b, or its known value.  [default: function]",
    ),
    _sensor,
    count_option("--lag", help="Use increments over this many samples.  [default: from the data]"),
    click.option(
        "--period",
        metavar="NUMBER",
        callback=_period,
        help="x is an angle with this period, such as 360 or 2pi.  [default: from the file]",
    ),
    _outliers,
    *(
        _positive_option(f"--{prefix}{name}", help=f"{what} of the prior of {curve}.")
        for prefix, curve in (("", "a"), ("diffusion-", "log b^2"))
        for name, what in (
            ("nu", "Smoothness (0.5, 1.5, 2.5 or 3.5)"),
            ("lengthscale", "Length scale"),
            ("sigma", "Standard deviation"),
        )
    ),
    _threads,
)


def _periods(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Any:
    periods = [None if each.lower() == "none" else _period(ctx, param, each) for each in values]
    return periods if len(periods) > 1 else next(iter(periods), None)


field_model = _all(
    click.option(
        "--order", type=click.IntRange(1, 2), default=1, help="2 for positions with inertia."
    ),
    _sensor,
    count_option("--lag", help="Average this many samples into one.  [default: from the data]"),
    click.option(
        "--period",
        metavar="NUMBER",
        multiple=True,
        callback=_periods,
        help="Of every variable; or repeated for each column and input, with none where it has "
        "none.  [default: from the file]",
    ),
    _outliers,
    _threads,
)


diffusivity = click.option(
    "--diffusivity", is_flag=True, help="Also give the diffusion coefficient D = b^2/2."
)
_FORMS = click.Choice(["zero", "constant", "linear", "quadratic", "cubic", "power"])
_pair = partial(click.option, type=float, nargs=2)
questions = _all(
    _pair("--barrier", metavar="START TARGET", help="The climb of the potential on the way."),
    _pair("--passage-time", metavar="START TARGET", help="The mean time to first get there."),
    _pair("--forecast", metavar="X0 HORIZON", help="The law of x after that time."),
    click.option("--test-drift", type=_FORMS, help="Is this form enough for a?"),
    click.option("--test-diffusion", type=_FORMS, help="Is this form enough for b?"),
    click.option("--score", metavar="FILE", help="The mean log density of held-out samples."),
)
simulation = _all(
    count_option("--samples", "-n", required=True, help="In each path."),
    _positive_option("--dt", help="The step.  [default: that of the recording]"),
    click.option(
        "--x0", type=float, metavar="X", help="The start.  [default: drawn from the data]"
    ),
    count_option("--paths", default=1, help="How many, each in a column.  [default: 1]"),
    click.option(
        "--seed", type=click.IntRange(min=0), metavar="N", help="For the same paths again."
    ),
    click.option("--out", "-o", metavar="PATH", default="-", help="Write the CSV here."),
)


def outputs(table: str, picture: bool = True) -> Callable[[Command], Command]:
    plot = click.option("--plot", metavar="PATH", help="Draw a picture (.png, .pdf, .svg ...).")
    return _all(
        click.option("--json", is_flag=True, help="Print the result as JSON."),
        click.option("--quiet", "-q", is_flag=True, help="Print no notes and no progress."),
        click.option("--out", "-o", metavar="PATH", help=f"Write {table} as CSV; - prints it."),
        *[plot] * picture,
    )
