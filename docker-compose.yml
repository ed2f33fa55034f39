# Postgres, Redis, the policy app and two gateways. docs/deployment.md shows how to make the .env file that it needs.
name: toolgate

x-toolgate: &toolgate
  build: .
  init: true
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 60s

x-check: &check
  interval: 5s
  timeout: 5s
  retries: 5
  start_period: 30s

x-redis-url: &redis-url redis://:${REDIS_PASSWORD:?see docs/deployment.md}@redis:6379

x-gateway: &gateway
  <<: *toolgate
  command: [gateway]
  environment:
    REDIS_URL: *redis-url
    TOOLGATE_POLICY_URL: http://policy:8081
    TOOLGATE_GATEWAY_PUBLIC_URL: ${TOOLGATE_GATEWAY_PUBLIC_URL:-}
    TOOLGATE_INTERNAL_TOKEN: ${TOOLGATE_INTERNAL_TOKEN:?see docs/deployment.md}
    TOOLGATE_PROXY_URL: ${TOOLGATE_PROXY_URL:-}
  depends_on:
    redis: { condition: service_healthy }
    policy: { condition: service_healthy }
  healthcheck:
    <<: *check
    test: [CMD, node, -e, "fetch('http://127.0.0.1:8080/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: toolgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see docs/deployment.md}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, toolgate]

  redis:
    image: redis:7
    restart: unless-stopped
    # Redis holds audit events until the policy app has stored them, so it must neither lose nor evict a write.
    command:
      - redis-server
      - --appendonly
      - 'yes'
      - --appendfsync
      - always
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?see docs/deployment.md}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see docs/deployment.md}
    volumes: [redis:/data]
    healthcheck:
      <<: *check
      test: [CMD, redis-cli, -e, -p, '6379', ping]

  policy:
    <<: *toolgate
    command: [policy]
    environment:
      DATABASE_URL: postgresql://toolgate:${POSTGRES_PASSWORD:?see docs/deployment.md}@postgres:5432/toolgate
      REDIS_URL: *redis-url
      TOOLGATE_ADMIN_TOKEN: ${TOOLGATE_ADMIN_TOKEN:?see docs/deployment.md}
      TOOLGATE_INTERNAL_TOKEN: ${TOOLGATE_INTERNAL_TOKEN:?see docs/deployment.md}
      TOOLGATE_SECRET_KEY: ${TOOLGATE_SECRET_KEY:?see docs/deployment.md}
      TOOLGATE_GATEWAY_URL: http://gateway-1:8080
      TOOLGATE_GATEWAY_PUBLIC_URL: ${TOOLGATE_GATEWAY_PUBLIC_URL:-http://127.0.0.1:8080}
      TOOLGATE_PROXY_URL: ${TOOLGATE_PROXY_URL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
    ports: ['127.0.0.1:8081:8081']
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }
    healthcheck:
      <<: *check
      test: [CMD, node, -e, "fetch('http://127.0.0.1:8081/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]

  gateway-1:
    <<: *gateway
    ports: ['127.0.0.1:8080:8080']

  gateway-2:
    <<: *gateway
    ports: ['127.0.0.1:8082:8080']

volumes:
  postgres:
  redis:
