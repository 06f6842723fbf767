"""The default method: the probability of each edge under sparse differential equations."""

from grnjax.methods.bayes.method import Bayes as Bayes
from grnjax.methods.bayes.priors import Priors as Priors
