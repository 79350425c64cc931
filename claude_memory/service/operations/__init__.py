"""The implementations of the operations that `contracts` declares, one module for each group."""
