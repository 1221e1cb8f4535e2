"""What is stored of a class: nbgrader's gradebook, our findings, and their fingerprints."""
