"""Simulated data for the demonstration."""
