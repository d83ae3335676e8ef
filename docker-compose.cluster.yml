# docker compose -f docker-compose.cluster.yml up -d
# docker compose -f docker-compose.cluster.yml run --rm -v "$PWD/docs:/docs:ro" api ingest /docs
name: redisnav-cluster

x-shard: &shard
  image: redis:8.10
  command: >-
    redis-server --cluster-enabled yes --appendonly yes
    --search-on-timeout fail --search-on-oom ignore --hash-max-listpack-value 4096
  healthcheck:
    test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
    interval: 2s
    retries: 60
  restart: unless-stopped

services:
  # Shards remember each other by address, so theirs are fixed.
  shard-1:
    <<: *shard
    volumes: [shard-1:/data]
    networks: { default: { ipv4_address: 172.29.0.11 } }
  shard-2:
    <<: *shard
    volumes: [shard-2:/data]
    networks: { default: { ipv4_address: 172.29.0.12 } }
  shard-3:
    <<: *shard
    volumes: [shard-3:/data]
    networks: { default: { ipv4_address: 172.29.0.13 } }

  join:
    image: redis:8.10
    command:
      - sh
      - -c
      - >-
        redis-cli -h 172.29.0.11 cluster info | grep -q cluster_slots_assigned:16384
        || redis-cli --cluster create 172.29.0.11:6379 172.29.0.12:6379 172.29.0.13:6379 --cluster-yes
    depends_on:
      shard-1: { condition: service_healthy }
      shard-2: { condition: service_healthy }
      shard-3: { condition: service_healthy }

  api:
    build: .
    # Anonymous only because the port is published on loopback. Set up tokens before you publish it further.
    command: serve --host 0.0.0.0 --allow-anonymous
    environment:
      REDISNAV_REDIS_URL: redis://shard-1:6379
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - home:/home/redisnav
    depends_on:
      join: { condition: service_completed_successfully }
    stop_grace_period: 35s
    restart: unless-stopped

networks:
  default:
    ipam:
      config:
        - subnet: 172.29.0.0/24
          ip_range: 172.29.0.128/25

volumes:
  shard-1:
  shard-2:
  shard-3:
  home:
