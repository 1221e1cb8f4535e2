"""Running students' code in confined processes.

`session`, `watch` and `notebook` run in the grader, and trust nothing that the other side says.
The rest runs on the students' side, and imports nothing that knows an answer.
"""
