"""The typed records that every layer shares. Nothing here touches a disk or a database."""
