FROM python:3.13-slim AS build
COPY . /src
RUN python -m venv /opt/claude-memory \
    && /opt/claude-memory/bin/pip install --no-cache-dir --constraint /src/constraints.txt '/src[postgres]'

FROM python:3.13-slim
# The id of the transcripts' owner: agents let nobody else read them.
ARG UID=1000
RUN apt-get update \
    && apt-get install --yes --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid "$UID" memory \
    && install --directory --owner memory --mode 700 /data
COPY --from=build /opt/claude-memory /opt/claude-memory
ENV PATH=/opt/claude-memory/bin:$PATH CLAUDE_MEMORY_HOME=/data
USER memory
WORKDIR /home/memory
VOLUME /data
# `status` also answers without the service, so its `running` is what counts.
HEALTHCHECK --timeout=20s --start-period=30s \
    CMD claude-memory status --json | python -c 'import json, sys; sys.exit(not json.load(sys.stdin)["running"])'
ENTRYPOINT ["claude-memory"]
CMD ["serve"]
