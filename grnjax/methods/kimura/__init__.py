"""Kimura's method, and what it shares with the other fits of Vohradský's model."""

from grnjax.methods.kimura.landscape import landscape as landscape
from grnjax.methods.kimura.method import Kimura as Kimura
