"""Networks that the user brings."""
