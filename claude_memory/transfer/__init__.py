"""Moving memory in and out: our own export format, and a module for each thing that we import."""
