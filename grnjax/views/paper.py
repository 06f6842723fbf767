"""The files that a paper takes from a result: figures, a supplement and a methods paragraph."""

import re
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from io import StringIO

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from grnjax.data.network import Network
from grnjax.io.export.xml_text import xml_text
from grnjax.views import plot
from grnjax.views.charts import draw_figure, size_of
from grnjax.views.figures import figures_of
from grnjax.views.listed import listed_edges
from grnjax.views.methods import methods_of
from grnjax.views.names import Names
from grnjax.views.regulators import Regulators
from grnjax.views.workbook import workbook

_MOST_REGULATORS = 6
_UNCALLED = 20

Drawing = tuple[str, tuple[float, float], Callable[[Axes], object]]


def paper_files(network: Network) -> dict[str, str | bytes]:
    """The contents of each file, by its name."""
    paragraph, references = methods_of(network)
    files: dict[str, str | bytes] = {}
    for name, size, draw in _drawings(network):
        # Two regulators may differ only in case, or in what a file's name cannot hold.
        while f"{name}.svg".casefold() in map(str.casefold, files):
            name += "_"
        files[f"{name}.svg"] = _svg(size, draw)
    files["supplement.xlsx"] = workbook(network)
    return files | {"methods.txt": "\n\n".join([paragraph, *references]) + "\n"}


def _drawings(network: Network) -> Iterator[Drawing]:
    names = Names(network.data)
    figures = list(figures_of(network, names).items())
    regulators = Regulators(network, names, listed_edges(network))
    for gene in regulators.ranked[:_MOST_REGULATORS] if regulators.blocks else ():
        if regulators.roles(gene):
            name = re.sub(r"[^\w.-]", "_", names.shown[gene])[:60]
            figures.append((f"regulator-{name}", regulators.figure(gene)))
    for name, figure in figures:
        yield (
            name,
            size_of(figure),
            partial(draw_figure, figure=figure, time_unit=network.data.time_unit),
        )
    if len(network.edges):
        top = None if len(network.called) else _UNCALLED
        yield "network", (7, 6), lambda ax: plot.network(network, top=top, ax=ax)


def _svg(size: tuple[float, float], draw: Callable[[Axes], object]) -> str:
    """With text as text, and the same bytes each time."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "grnjax"}), warnings.catch_warnings():
        # The reader's fonts draw the text, so Matplotlib's need not hold it.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, text = Figure(size, layout="constrained"), StringIO()
        draw(figure.subplots())
        figure.savefig(text, format="svg", metadata={"Date": None}, bbox_inches="tight")
    return xml_text(text.getvalue())
