"""One module for each group of operations. `service.dispatch` says how they are called."""
