"""`python -m grnjax`."""

from grnjax.cli.app import main

main()
