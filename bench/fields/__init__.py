"""How well `fit_field` does where the law is known. From bench/: `python -m fields --help`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))  # for field_models.py
