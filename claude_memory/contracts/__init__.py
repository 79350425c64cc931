"""Each operation's handle and result type, in one module for each group of operations.

Callers and the service both import these, so mypy holds them to each other, and a client need not
import the service. To add an operation, declare its result and handle in `contracts/GROUP.py`, and
implement it in `service/operations/GROUP.py`. No list of operations needs an entry.

`--help` imports most of these modules, so they import only `typing` and each other.
"""
