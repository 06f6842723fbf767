"""What changed against a control, and what known targets reveal of its causes. No JAX here."""
