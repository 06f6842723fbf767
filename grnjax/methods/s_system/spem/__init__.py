"""The S-system parameter estimation method of Yang, Dent and Nardini (2012)."""

from grnjax.methods.s_system.spem.method import SPEM as SPEM
