"""Long-term memory for coding agents. The version is the only public Python name."""

__version__ = "0.1.0"
__all__ = ["__version__"]
