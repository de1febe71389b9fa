# For a machine with no GPU: docker compose -f docker/compose.yaml -f docker/compose.cpu.yaml up
services:
  extract:
    deploy: !reset null
  train:
    deploy: !reset null
  serve:
    deploy: !reset null
