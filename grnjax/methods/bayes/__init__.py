"""The default method: a posterior over sparse differential equations."""

from grnjax.methods.bayes.method import Bayes as Bayes
