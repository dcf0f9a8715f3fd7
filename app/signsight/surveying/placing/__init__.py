"""Estimate where each tracked sign stands, and which way it faces."""
