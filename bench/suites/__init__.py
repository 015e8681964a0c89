"""One module for each kind of job. Each adds its cells and targets to a Suite."""
