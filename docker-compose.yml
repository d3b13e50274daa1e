# MINER_PASSWORD=... docker compose up --build --detach; then http://127.0.0.1:4200. See docs/operating.md.
name: hostile-miner

x-miner: &miner
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-no-reporting: &no-reporting
  DO_NOT_TRACK: "1"
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"
  PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
  PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
  PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS: "false"

services:
  database:
    image: postgres:15
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: prefect
      POSTGRES_DB: prefect
      POSTGRES_PASSWORD: &password ${MINER_PASSWORD:?set MINER_PASSWORD, in the environment or in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, prefect]
      interval: 10s
      start_period: 1m

  server:
    <<: *miner
    # Prefect's own server, which also shows the reports. `ports` publishes it on loopback alone.
    command: uvicorn flows.server.application:application --factory --host 0.0.0.0 --port 4200 --log-level warning
    depends_on:
      database: { condition: service_healthy }
    environment:
      <<: *no-reporting
      MINER_HOME: /workspace
      PREFECT_SERVER_API_AUTH_STRING: &login miner:${MINER_PASSWORD}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: &origin http://127.0.0.1:4200
      PREFECT_SERVER_CSRF_PROTECTION_ENABLED: "true"
      PREFECT_SERVER_EVENTS_CAUSAL_ORDERING: flows.server.application # so that a crash is told at once after a restart
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/miner/ui
      PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED: events,flow_runs
      PREFECT_SERVER_DATABASE_DRIVER: postgresql+asyncpg
      PREFECT_SERVER_DATABASE_HOST: database
      PREFECT_SERVER_DATABASE_PORT: "5432"
      PREFECT_SERVER_DATABASE_USER: prefect
      PREFECT_SERVER_DATABASE_NAME: prefect
      PREFECT_SERVER_DATABASE_PASSWORD: *password
      PREFECT_UI_URL: *origin
    volumes: ["workspace:/workspace:ro"]
    ports: ["127.0.0.1:4200:4200"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:4200/api/ready')"]
      interval: 15s
      start_period: 3m

  runner:
    <<: *miner
    command: >-
      miner serve ${MINER_STUDIES:-public}
      --cron "${MINER_CRON:-30 6 * * *}" --timezone ${MINER_TIMEZONE:-UTC}
      ${MINER_DASK:+--dask tcp://scheduler:8786}
    depends_on:
      server: { condition: service_healthy }
    working_dir: /studies
    stop_grace_period: 1m
    environment:
      <<: *no-reporting
      PREFECT_API_URL: http://server:4200/api
      PREFECT_API_AUTH_STRING: *login
      PREFECT_UI_URL: *origin
      MINER_HOME: /workspace
      MINER_SERVER_SHOWS_REPORTS: "1"
      MINER_PLUGINS:
      MINER_CONTACT:
      FRED_API_KEY:
      EIA_API_KEY:
    volumes:
      - workspace:/workspace
      - ${MINER_STUDY_FOLDER:-./studies}:/studies:ro
    healthcheck:
      # Passes while the runner is up, reaches the server, and has a run scheduled or is paused on purpose.
      test: [CMD-SHELL, "miner status | grep -E 'Next run:  ([0-9]|paused)'"]
      interval: 1m
      start_period: 3m

  # Dask runs whatever it is sent, so its ports are never published.
  scheduler:
    <<: *miner
    profiles: [dask]
    command: dask scheduler --host 0.0.0.0 --port 8786 --no-dashboard --dashboard-address 127.0.0.1:0
    environment: *no-reporting
    healthcheck:
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 8786))"]
      interval: 15s
      start_period: 1m

  worker:
    <<: *miner
    profiles: [dask]
    command: dask worker tcp://scheduler:8786 --host 0.0.0.0 --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:0
    depends_on:
      scheduler: { condition: service_healthy }
    environment: *no-reporting
    deploy: { replicas: 2 }

volumes:
  database:
  workspace:
