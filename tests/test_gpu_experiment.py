"""The parts of `experiments.gpu` that need neither a GPU nor its compiler."""

import numpy as np

from experiments.gpu import hlo, jobs, times

PROGRAM = """
%body (p: (s32[], f32[2])) -> (s32[], f32[2]) {
  %p = (s32[], f32[2]{0}) parameter(0)
  %a = f32[2]{0} fusion(%p), kind=kLoop, calls=%fused
  %b = (f32[2]{0}, s8[9]{0}) custom-call(%a), custom_call_target="gemm"
  ROOT %t = (s32[], f32[2]{0}) tuple(%a, %b)
}

%test (p: (s32[], f32[2])) -> pred[] {
  ROOT %c = pred[] fusion(%p), kind=kLoop, calls=%fused
}

ENTRY %main (x: f32[2]) -> f32[2] {
  %f = (s32[]) while(%x), condition=%test, body=%body, backend_config={"known_trip_count":{"n":"5"}}
  %o = (s32[]) while(%f), condition=%test, body=%body, metadata={op_name="vmap(open_loop_7)/while"}
  %s = f32[2]{0} conditional(%x, %x, %x), true_computation=%test, false_computation=%body
  ROOT %y = f32[2]{0} bitcast(%o)
}
"""


def test_a_known_loop_multiplies_launches_and_an_open_one_or_a_branch_waits():
    once, turns = hlo.read(PROGRAM)
    assert once.tolist() == [5 * 2 + 1 + 2, 2] and turns[7].tolist() == [3, 1]


def test_the_comparison_passes_a_method_and_fails_a_wrong_answer():
    with jobs.cpu_as_gpu():
        assert times.compare(jobs.job("aracne", 6))["agree"]
    assert not times.compare(lambda device, seed: np.ones(3) + (device == "gpu") / 100)["agree"]
