"""Simulated data with a known network."""

from grnjax.synthetic.benchmark import Benchmark as Benchmark
