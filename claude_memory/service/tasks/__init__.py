"""The service's background tasks. Each saves its progress in the database."""
