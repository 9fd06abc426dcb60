"""Genome-wide association studies."""
