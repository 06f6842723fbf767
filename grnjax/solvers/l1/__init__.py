"""L1 regression. `solve` is the one interface, with the simplex and ADMM behind it."""
