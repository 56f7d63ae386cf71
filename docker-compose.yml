# Temporal on PostgreSQL, its UI, a Waggle worker and Waggle's page, for one machine. See docs/operations/server.md.
name: waggle

x-database-password: &database-password ${POSTGRES_PASSWORD:-temporal}

x-setup-job: &setup-job
  image: temporalio/admin-tools:1.31.0
  volumes:
    - ./docker:/setup:ro

x-store: &store
  WAGGLE_STORE:
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_SESSION_TOKEN:
  AWS_REGION:
  AWS_ENDPOINT_URL:

x-waggle: &waggle
  build: .
  restart: unless-stopped
  volumes:
    - home:/var/lib/waggle
    - ${WAGGLE_WORKSPACES:-workspaces}:/workspace
  cap_drop: [ALL]

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: *database-password
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the image's first-run server answers on the socket and then restarts.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 2s
      retries: 60

  schemas:
    <<: *setup-job
    entrypoint: [sh, /setup/schemas.sh]
    environment:
      SQL_PASSWORD: *database-password
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: *database-password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/config/dynamicconfig/waggle.yaml
    volumes:
      - ./docker/dynamic-config.yaml:/etc/temporal/config/dynamicconfig/waggle.yaml:ro
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, '7233']
      interval: 2s
      retries: 60
    depends_on:
      schemas:
        condition: service_completed_successfully

  namespace:
    <<: *setup-job
    entrypoint: [sh, /setup/namespace.sh]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    depends_on:
      temporal:
        condition: service_healthy

  ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:8233:8080
    depends_on:
      namespace:
        condition: service_completed_successfully

  worker:
    <<: *waggle
    init: true
    command: [worker, --host, '${WAGGLE_HOST:-compose}', --grace, '50', --metrics, '0.0.0.0:9464']
    # Beyond the grace, so that the worker has time to hand its steps back.
    stop_grace_period: 60s
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      # Each of these is passed on from your shell or .env, where it is set.
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
      GEMINI_API_KEY:
      OPENROUTER_API_KEY:
      AZURE_OPENAI_API_KEY:
      AZURE_OPENAI_ENDPOINT:
      AWS_BEARER_TOKEN_BEDROCK:
      GOOGLE_VERTEX_API_KEY:
      WAGGLE_MODEL:
      WAGGLE_MODEL_INFO:
      WAGGLE_MODEL_HEADERS:
      WAGGLE_EFFORT:
      WAGGLE_PLAN_MODEL:
      WAGGLE_SUB_AGENT_MODEL:
      WAGGLE_JUDGE_MODEL:
      WAGGLE_BASE_URL:
      WAGGLE_API_KEY:
      WAGGLE_NOTIFY:
      HTTPS_PROXY:
      NO_PROXY:
      SEARXNG_URL:
      BRAVE_API_KEY:
      TAVILY_API_KEY:
      <<: *store
    ports:
      - 127.0.0.1:9464:9464
    security_opt:
      - no-new-privileges:true
      # bubblewrap makes a user namespace, and mounts /proc in it. Docker's defaults forbid both.
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    depends_on:
      namespace:
        condition: service_completed_successfully

  # A client of the worker, so it needs no model's key. It shares the worker's volumes for steps, diffs and rewind.
  serve:
    <<: *waggle
    # WAGGLE_HOME knows processes by their ids.
    pid: service:worker
    command: [serve, --task-queue, waggle, --root, /workspace, --bind, 0.0.0.0]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_UI_URL: http://127.0.0.1:8233
      <<: *store
    ports:
      - 127.0.0.1:8737:8737
    depends_on: [worker]
    security_opt:
      - no-new-privileges:true

volumes:
  database:
  home:
  workspaces:
