"""What is timed. in_python.py and in_cpp.cpp define the features under these names."""

from dataclasses import dataclass
from functools import partial

from .data import SHAPES

INTERFACES = ["python", "cpp", "cli"]


@dataclass(frozen=True)
class Feature:
    largest: int = 10**8
    python: bool = True
    cpp: bool = True
    #: The command, without its clock. It reads the recording unless it names FOLDER, which holds
    #: several, or SAVED, a fit; N is the size.
    cli: str | None = None
    reads: str | None = None  # the ending of a file other than the plain recording
    shapes: tuple[str, ...] = tuple(SHAPES)  # the kinds of data on which it depends

    def applies(self, interface: str, shape: str, n: int) -> bool:
        return bool(getattr(self, interface)) and n <= self.largest and shape in self.shapes


GIVEN = "--nu 2.5 --lengthscale 1.2 --sigma 3 --diffusion 1"
QUESTIONS = "--barrier 0.9 1 --passage-time 0.9 1 --forecast 1 1 --test-drift cubic"
PAIR = "--column 1 --column 2"
SEVERAL = 10  # recordings in fit_many, and in both groups of compare
FIELD_SAMPLES = 10_000  # behind the one field that is evaluated, diagnosed and simulated
PATHS = 100  # that share the samples of a simulation

smooth = partial(Feature, shapes=("smooth",))
answer = partial(Feature, 10**6, shapes=("smooth", "heavy"))

FEATURES = {
    "fit": Feature(cli="fit"),
    "fit_lag": Feature(cli="fit --lag 5"),
    "fit_force": smooth(10**7, cli="fit --column 1 --force 3 --kT 1", reads="table.npy"),
    "euler": Feature(cli=f"fit --scheme euler {GIVEN}"),
    "ukf": Feature(10**7, cli=f"fit --scheme ito15 --method ukf {GIVEN}"),
    "ckf": Feature(10**7, cli=f"fit --scheme ito15 --method ckf {GIVEN}"),
    "iplf": Feature(10**7, cli=f"fit --scheme ito15 --method iplf {GIVEN}"),
    "ipls": Feature(10**7, cli=f"fit --scheme ito15 {GIVEN}"),
    "euler_learned": Feature(cli="fit --scheme euler"),
    "ipls_learned": Feature(10**7, cli="fit --scheme ito15"),
    "summarize": Feature(),
    "stream": Feature(),
    "short_chunks": Feature(shapes=("smooth", "irregular")),
    "dask": Feature(cpp=False),
    "fit_many": Feature(),
    "features": smooth(10**6, cli="features FOLDER/*"),
    "compare": smooth(10**6, cli="compare FOLDER/[02468].npy FOLDER/[13579].npy"),
    "fit_windows": Feature(cli="windows"),
    "trend": smooth(10**6),
    "csv": Feature(10**7, cpp=False, cli="fit", reads="csv"),
    "diagnose": Feature(),
    "score": Feature(10**7, shapes=("smooth", "irregular")),
    "curve": Feature(10**7),
    "curve_sample": Feature(10**6),
    "equilibria": Feature(10**6),
    "density": Feature(10**6),
    "passage_time": Feature(10**6),
    "wells": answer(),
    "barrier": answer(),
    "rates": answer(),
    "forecast": answer(),
    "test": answer(),
    "formula": answer(),
    "questions": smooth(10**6, python=False, cpp=False, cli=f"fit {QUESTIONS}"),
    "fit_simulate": smooth(),
    "paths": smooth(),
    "simulate": smooth(),
    "simulate_csv": smooth(10**6, python=False, cpp=False, cli="simulate SAVED -n N"),
    "save_load": Feature(10**6, cli="fit --json --out c.csv --save f.driftgp"),
    "save_summary": Feature(10**6, shapes=("smooth", "irregular")),
    "plot": smooth(10**6, cpp=False, cli="fit --plot p.png"),
    "field": smooth(10**7, cli=f"field {PAIR}", reads="table.npy"),
    "field_stream": smooth(10**7),
    "field_values": smooth(10**6),
    "field_answers": smooth(10**6),
    "field_diagnose": smooth(10**6),
    "field_simulate": smooth(10**6),
}
