"""Grading in a container, where the system cannot confine students' code itself."""
