"""What can be learnt from a network: scores, screens and the next experiment."""
