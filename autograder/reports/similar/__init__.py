"""Finding work that is unusually like another student's, a model answer or the library."""
