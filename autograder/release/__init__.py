"""From a source notebook to the students' notebook and zip."""
