"""The inference methods, a folder for each family. No files, printing or workers."""
