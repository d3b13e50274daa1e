"""The units in which a return may be written."""

from typing import Literal

ReturnUnit = Literal["percent", "fraction"]
WHOLE = {"percent": 100.0, "fraction": 1.0}
"""What a return of 100% is written as."""
