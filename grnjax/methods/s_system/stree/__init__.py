"""S-tree genetic programming (Cho, Cho and Zhang 2006)."""

from grnjax.methods.s_system.stree.method import STree as STree
