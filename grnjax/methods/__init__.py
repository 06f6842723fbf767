"""The inference methods, and the training of a model. No files, printing or workers."""
