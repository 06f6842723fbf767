"""Numerics that know no biology: pure, jittable and vmappable."""
