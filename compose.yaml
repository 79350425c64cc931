# PostgreSQL for sync or a team, and the service for one person. See docs/containers.md.
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: memory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    ports:
      - ${POSTGRES_ADDRESS:-127.0.0.1}:5432:5432
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --username, memory]
      interval: 5s

  memory:
    build:
      context: .
      args:
        UID: ${MEMORY_UID:-1000}
    restart: unless-stopped
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes:
      - memory:/data
      - ~/.claude/projects:/home/memory/.claude/projects:ro
    depends_on:
      postgres:
        condition: service_healthy

volumes:
  memory:
  postgres:
