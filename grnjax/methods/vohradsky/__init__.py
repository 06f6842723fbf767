"""What Kimura's method and its baselines share, as they all fit Vohradský's model.

dx_j/dt = α_j sigmoid(Σ_i w_ij x_i + b_j) − β_j x_j
"""
