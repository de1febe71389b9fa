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

services:
  extract:
    <<: *program
    image: homeworth-extractor
    build: { context: .., dockerfile: docker/Dockerfile, target: extractor }
    command: --device cuda "--id=${HOMEWORTH_ID:-}" ${HOMEWORTH_EXTRACT_OPTIONS:-}
    environment:
      HF_HUB_OFFLINE: ${HF_HUB_OFFLINE:-0}
    volumes:
      - *data
      - ${HOMEWORTH_WEIGHTS:-weights}:/weights

  train:
    <<: *program
    image: homeworth-trainer
    build: { context: .., dockerfile: docker/Dockerfile, target: trainer }
    command: >-
      --store embeddings.h5 "--target=${HOMEWORTH_TARGET:-}" "--config=${HOMEWORTH_CONFIG:-default}"
      ${HOMEWORTH_TRAIN_OPTIONS:-}
    network_mode: none
    volumes:
      - *data
    depends_on:
      extract: { condition: service_completed_successfully }

volumes:
  weights:
