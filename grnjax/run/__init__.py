"""Drives any init/step computation, with progress, checkpoints and workers."""
