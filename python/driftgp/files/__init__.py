"""Reads recordings from files as users have them.

`_formats` opens a source as a `Table`, `_choice` picks its columns, `_samples` loads them as one
sample to a row, and `_assembly` puts the samples on their clock.
"""

from driftgp.files._reader import read
from driftgp.files._recording import Recording
from driftgp.files._umbrellas import read_umbrellas

__all__ = ["Recording", "read", "read_umbrellas"]
