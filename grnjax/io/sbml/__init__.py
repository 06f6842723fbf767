"""From an SBML file to a model."""
