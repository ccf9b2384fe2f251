# There are no default passwords. Put two in deploy/.env first; hex needs no escaping in a URL:
#   printf 'POSTGRES_PASSWORD=%s\nREDIS_PASSWORD=%s\n' $(openssl rand -hex 24) $(openssl rand -hex 24) > deploy/.env
name: tamperlens

x-tamperlens: &tamperlens
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  environment: &environment
    TAMPERLENS_DATABASE_URL: postgresql://tamperlens:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/tamperlens
    TAMPERLENS_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis/0
  volumes:
    - files:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

services:
  api:
    <<: *tamperlens
    environment:
      <<: *environment
      # A proxy on the host connects from this network's gateway, and one in a container from the network itself.
      # Their X-Forwarded-For and X-Forwarded-Proto are believed, and nobody else's.
      FORWARDED_ALLOW_IPS: ${FORWARDED_ALLOW_IPS:-172.31.250.0/24}
    ports:
      - "127.0.0.1:8000:8000" # Put a proxy that speaks TLS in front.
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 30s

  worker:
    <<: *tamperlens
    command: ["worker"]
    stop_grace_period: 5m

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tamperlens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "tamperlens"]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds nothing that must survive.
    command: ["redis-server", "--save", "", "--requirepass", "${REDIS_PASSWORD:?set it in deploy/.env}"]

networks:
  default:
    ipam:
      config:
        - subnet: 172.31.250.0/24 # If you change it, change FORWARDED_ALLOW_IPS to match.
          gateway: 172.31.250.1

volumes:
  files:
  database:
