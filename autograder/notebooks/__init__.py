"""Reading notebooks, their cells, outputs and statements. Nothing here knows of grading."""
