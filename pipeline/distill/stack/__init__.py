"""What a project uses: databases, platforms, frameworks, languages and tools."""
