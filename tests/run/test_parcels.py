import jax
import jax.numpy as jnp
import numpy as np

from grnjax.run import parcels


def test_any_array_travels_in_pieces_and_a_change_renames_only_its_own(monkeypatch):
    monkeypatch.setattr(parcels, "PIECE_BYTES", 100_000)
    table = np.random.default_rng(0).normal(size=(300, 200))
    with jax.enable_x64(True):
        arrays = [table, (table + 1).T, table[:, ::2], jnp.asarray(table + 2), table.astype(object)]
    parcel, pieces = parcels.pack((arrays, jax.random.key(3), np.arange(3)))
    assert max(map(len, pieces.values())) == 100_000
    opened, key, small = parcel.open(pieces.__getitem__)
    for sent, received in zip(arrays, opened, strict=True):
        assert type(received) is type(sent)
        np.testing.assert_array_equal(received, sent, strict=True)
    assert key == jax.random.key(3) and small.flags.writeable
    opened[0][-1] += 1
    changed = parcels.pack((opened, key, small))[1]
    assert len(changed.keys() & pieces.keys()) >= 17 > 8 > len(changed.keys() - pieces.keys()) > 0
