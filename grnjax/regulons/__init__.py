"""What changed against a control, and what known targets reveal of its causes. No JAX here."""

FALSE_SHARE = 0.05
"""The false discovery rate at which a gene has changed, or a regulator is named."""
