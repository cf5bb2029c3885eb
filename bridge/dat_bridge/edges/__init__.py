"""Thin adapters between the engine and the world."""
