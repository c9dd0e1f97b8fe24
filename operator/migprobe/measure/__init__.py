"""Reads a load's samples, and judges them as soon as more would change nothing."""
