"""The file formats of Canvas, Blackboard, Moodle, Brightspace and Gradescope."""
