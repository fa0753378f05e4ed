"""Hear a room in ordinary speech."""
