"""Cases, marks and a class's run. All of it runs in the grader, away from students' code."""
