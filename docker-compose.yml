# docker compose up -d
# docker compose run --rm -v "$PWD/docs:/docs:ro" api ingest /docs
services:
  redis:
    image: redis:8.10
    # By default, a query that runs out of time returns part of its results, and at maxmemory none, without an error.
    command: redis-server --appendonly yes --search-on-timeout fail --search-on-oom ignore --hash-max-listpack-value 4096
    volumes:
      - redis-data:/data
    healthcheck:
      test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 60
    restart: unless-stopped

  api:
    build: .
    # Anonymous only because the port is published on loopback. Set up tokens before you publish it further.
    command: serve --host 0.0.0.0 --allow-anonymous
    environment:
      REDISNAV_REDIS_URL: redis://redis:6379
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - home:/home/redisnav
    depends_on:
      redis:
        condition: service_healthy
    stop_grace_period: 35s
    restart: unless-stopped

volumes:
  redis-data:
  home:
