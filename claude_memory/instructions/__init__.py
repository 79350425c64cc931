"""The instruction files that agents load: finding, reading, auditing and writing in them."""
