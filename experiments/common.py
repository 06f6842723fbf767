"""What the experiments share."""

import os
import sys
import time
from pathlib import Path

import pandas as pd


def data_folder():
    """The folder of public data sets. Without one, the experiment is skipped."""
    if not os.environ.get("GRNJAX_DATA"):
        print("Skipped: set GRNJAX_DATA to the folder of public data sets.")
        sys.exit(0)
    return Path(os.environ["GRNJAX_DATA"])


def show(title, rows):
    """Print a DataFrame, or a list of dicts, as a Markdown table."""
    frame = pd.DataFrame(rows)

    def cell(value):
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.3g}" if abs(value) < 1e3 else f"{value:,.0f}"
        return str(value)

    lines = [list(map(str, frame.columns)), ["---"] * frame.shape[1]]
    lines += [list(map(cell, row)) for row in frame.itertuples(index=False)]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def timed(function):
    """The function's result, and the seconds that it took."""
    start = time.perf_counter()
    result = function()
    return result, time.perf_counter() - start
