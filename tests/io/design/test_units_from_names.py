import numpy as np
import pandas as pd
import pytest

import grnjax as gj


@pytest.mark.parametrize(
    ("times", "unit"), [([0, 6, 24], "h"), ([0, 360, 1440], ""), (["0 d", "6 d", "24 d"], "d")]
)
def test_bare_times_take_the_unit_of_names_that_hold_the_same_numbers(times, unit):
    names = ["cells_0h_D1", "cells_6h_D1", "cells_24h_D1"]
    table = pd.DataFrame(np.arange(12).reshape(4, 3) + 0.5, ["a", "b", "c", "d"], names)
    data = gj.read(table, samples=pd.DataFrame({"sample": names, "time": times}), scale="linear")
    assert data.time_unit == unit
