"""Helpers and shared types that every other package may use."""
