"""S-tree genetic programming (Cho, Cho and Zhang 2006)."""

from grnjax.methods.stree.method import STree as STree
