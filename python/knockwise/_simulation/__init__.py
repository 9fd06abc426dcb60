"""Simulation studies: a grid of settings, the methods, the trials and their record."""
