"""Values as they travel to and from workers: in pieces, each named by its content.

So no message is large, and a piece that the other side has is not sent again.
"""

import hashlib
import io
import pickle
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import cloudpickle
import jax
import jax.numpy as jnp
import numpy as np

SMALL_BYTES, PIECE_BYTES = 2**16, 2**23


class Parcel(NamedTuple):
    """A pickle and then its large arrays. Each is its bytes if small, or else its pieces' names."""

    frames: tuple[bytes | tuple[str, ...], ...]

    def names(self) -> Iterator[str]:
        return (name for frame in self.frames if isinstance(frame, tuple) for name in frame)

    def open(self, fetch: Callable[[str], bytes | memoryview]) -> Any:
        """JAX would round an array to float32 in a thread that has not asked for more."""
        frames = [bytearray(f) if isinstance(f, bytes) else _joined(f, fetch) for f in self.frames]
        with jax.enable_x64(True):
            return pickle.loads(frames[0], buffers=frames[1:])


def _joined(names: tuple[str, ...], fetch: Callable[[str], bytes | memoryview]) -> bytearray:
    whole = bytearray()
    for name in names:
        whole += fetch(name)
    return whole


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        """Only a contiguous NumPy array leaves the pickle as a buffer of its own."""
        if type(obj) is np.ndarray and obj.nbytes > SMALL_BYTES and not obj.flags.forc:
            return np.asarray, (np.ascontiguousarray(obj),)
        plain = isinstance(obj, jax.Array) and isinstance(obj.dtype, np.dtype) and not obj.weak_type
        return (jnp.asarray, (np.asarray(obj),)) if plain else super().reducer_override(obj)


def pack(value: Any) -> tuple[Parcel, dict[str, memoryview]]:
    """The parcel, and its pieces by name. They are views of the value, not copies."""
    head, arrays, pieces = io.BytesIO(), [], {}

    def stays(buffer: pickle.PickleBuffer) -> bool:
        if len(raw := buffer.raw()) > SMALL_BYTES:
            arrays.append(raw)
        return len(raw) <= SMALL_BYTES

    def cut(frame: memoryview) -> Iterator[str]:
        for first in range(0, len(frame), PIECE_BYTES):
            piece = frame[first : first + PIECE_BYTES]
            pieces[name := hashlib.sha256(piece).hexdigest()] = piece
            yield name

    _Pickler(head, protocol=5, buffer_callback=stays).dump(value)
    frames = head.getbuffer(), *arrays
    parcel = Parcel(tuple(tuple(cut(f)) if len(f) > SMALL_BYTES else bytes(f) for f in frames))
    return parcel, pieces
