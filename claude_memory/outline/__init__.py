"""Code outlines: the symbols of source files, read with tree-sitter."""
