"""The `grnjax` command."""
