"""The two-dimensional search over linear programs of Kimura et al. (2013)."""

from grnjax.methods.vohradsky.kimura.landscape import landscape as landscape
from grnjax.methods.vohradsky.kimura.method import Kimura as Kimura
