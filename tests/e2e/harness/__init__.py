"""Runs the built programs and their real neighbours on loopback: one module for each."""
