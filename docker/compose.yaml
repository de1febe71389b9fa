# Extracts, then trains, on a mounted data folder. docs/docker.md explains each variable.
name: homeworth

x-program: &program
  user: ${HOMEWORTH_USER:-1000:1000}
  init: true
  shm_size: 2gb
  stop_grace_period: 1m # to finish the batches in hand and write them out
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: 1, capabilities: [gpu] }

x-data: &data
  type: bind
  source: ${HOMEWORTH_DATA:-../data}
  target: /data
  bind: { create_host_path: false } # a mistyped path is an error, not a new folder that root owns

x-extractor: &extractor
  <<: *program
  image: homeworth-extractor
  build: { context: .., dockerfile: docker/Dockerfile, target: extractor }
  volumes:
    - *data
    - ${HOMEWORTH_WEIGHTS:-weights}:/weights

x-trainer: &trainer
  <<: *program
  image: homeworth-trainer
  build: { context: .., dockerfile: docker/Dockerfile, target: trainer }

x-healthy: &healthy >-
  import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', int(sys.argv[1])); c.request('GET', '/health');
  exit(c.getresponse().status != 200)

services:
  extract:
    <<: *extractor
    command: --device cuda "--id=${HOMEWORTH_ID:-}" ${HOMEWORTH_EXTRACT_OPTIONS:-}
    environment:
      HF_HUB_OFFLINE: ${HF_HUB_OFFLINE:-0}

  train:
    <<: *trainer
    command: >-
      --store embeddings.h5 "--target=${HOMEWORTH_TARGET:-}" "--config=${HOMEWORTH_CONFIG:-default}"
      ${HOMEWORTH_TRAIN_OPTIONS:-}
    network_mode: none
    volumes:
      - *data
    depends_on:
      extract: { condition: service_completed_successfully }

  serve:
    <<: *extractor
    profiles: [serve, value]
    entrypoint: [python, -m, extract.serve]
    # Other containers can reach this address, so the service will not start without HOMEWORTH_TOKEN.
    command: --host 0.0.0.0 --port 8000 --device cuda ${HOMEWORTH_SERVE_OPTIONS:-}
    environment:
      HF_HUB_OFFLINE: ${HF_HUB_OFFLINE:-0}
      HOMEWORTH_TOKEN: ${HOMEWORTH_TOKEN:-}
    ports:
      - 127.0.0.1:${HOMEWORTH_PORT:-8000}:8000
    healthcheck:
      test: [CMD, python, -c, *healthy, "8000"]
      interval: 15s
      timeout: 10s
      start_period: 15m # the first start fetches the weights
    stop_grace_period: 10m # to drain, and to publish a large store
    restart: unless-stopped

  value:
    <<: *trainer
    profiles: [value]
    deploy: {} # valuing needs no GPU
    entrypoint: [python, -m, train.serve]
    command: model --host 0.0.0.0 --port 8080 --extractor http://serve:8000 ${HOMEWORTH_VALUE_OPTIONS:-}
    environment:
      HOMEWORTH_TOKEN: ${HOMEWORTH_TOKEN:-}
    volumes:
      - { <<: *data, read_only: true }
    ports:
      - 127.0.0.1:${HOMEWORTH_VALUE_PORT:-8080}:8080
    depends_on:
      serve: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, *healthy, "8080"]
      interval: 15s
      timeout: 10s
      start_period: 2m
    restart: unless-stopped

volumes:
  weights:
