"""Gene regulatory networks, and differential-equation models of them, from time series.

The public names are listed in `__init__.pyi`. Each is imported on first use, so that the command
line starts at once and reading a table does not load JAX.

Example:
    # The examples in the other docstrings use these names.
    import equinox as eqx
    import jax
    import numpy as np
    import pandas as pd

    import grnjax as gj

    study = gj.synthetic.realistic(genes=8, series=4)
    net = gj.infer(study.data)
    course = gj.synthetic.regulon_study(seed=3)
    model = gj.Vohradsky([[0, -4], [3, 0]], bias=[-1, 2], max_rate=2, genes=["lexA", "recA"])
"""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

__version__ = "0.5.0"

_HOMES = {
    name.name: statement.module
    for statement in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(statement, ast.ImportFrom)
    for name in statement.names
}
__all__ = sorted(_HOMES)  # pyright: ignore[reportUnsupportedDunderAll]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'grnjax' has no attribute {name!r}")
    home = import_module(f".{_HOMES[name] or ''}", __name__)
    if hasattr(home, "__path__") and name not in vars(home):
        return import_module(f".{name}", home.__name__)
    return getattr(home, name)


def __dir__() -> list[str]:
    return __all__
