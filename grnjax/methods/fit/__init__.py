"""Training a model's parameters on the data, for a given set of edges."""

from grnjax.methods.fit.method import Fit as Fit
from grnjax.methods.fit.prediction import predict as predict
