"""Three-way merges of a file as it was given (base), as the instructor has it (yours), and new."""
