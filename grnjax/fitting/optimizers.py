"""The optax optimiser that a fit's settings ask for."""

import hashlib
import re
from functools import cache
from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax

from grnjax.errors import InputError, require, unknown_name
from grnjax.models.base import AbstractModel

if TYPE_CHECKING:
    from optax import GradientTransformation

NAMED = ("adam", "adamw", "adabelief", "lion", "nadam", "radam", "rmsprop", "sgd")
_LAST_SHARE = 0.01


def transformation(optimizer: Any, learning_rate: float, updates: int) -> "GradientTransformation":
    """A name stands for that optimiser, with a rate that falls along a cosine."""
    if isinstance(optimizer, str):
        if optimizer not in NAMED:
            raise unknown_name("optimizer", optimizer, ("auto", "lbfgs", *NAMED))
        return _named(optimizer, learning_rate, updates)
    require(
        all(callable(getattr(optimizer, part, None)) for part in ("init", "update")),
        f"optimizer is a {type(optimizer).__name__}. Give a name such as 'adam', or an optax "
        "value such as optax.adam(0.01), with its brackets.",
    )
    return optimizer


@cache  # so that a second fit finds its compiled code
def _named(name: str, learning_rate: float, updates: int) -> "GradientTransformation":
    import optax

    return getattr(optax, name)(optax.cosine_decay_schedule(learning_rate, updates, _LAST_SHARE))


def digest(optimizer: "GradientTransformation", model: AbstractModel) -> str:
    """Tells optimisers apart by what they compute, as they hold nothing but functions."""
    floats: Any = eqx.filter(model, eqx.is_inexact_array)
    try:
        traced = jax.make_jaxpr(lambda p: optimizer.update(p, optimizer.init(p), p))(floats)
    except TypeError as error:
        raise InputError(
            f"The optimizer cannot update the model from its gradient alone ({error}). Give one "
            "such as optax.adam(0.01). For L-BFGS, give optimizer='lbfgs'."
        ) from error
    first = jax.tree.map(lambda leaf: leaf.tolist(), jax.tree.leaves(optimizer.init(floats)))
    text = re.sub(r"0x[0-9a-f]+", "", f"{traced}{traced.consts}{first}")
    return hashlib.sha256(text.encode()).hexdigest()
