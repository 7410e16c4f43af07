"""Fixtures that give a test a graph store."""
