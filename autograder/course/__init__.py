"""The course folder, its settings and its lock, and starting and publishing a course."""
