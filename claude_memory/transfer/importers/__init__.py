"""The importers, one for each format that `import` reads."""
