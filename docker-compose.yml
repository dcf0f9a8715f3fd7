# docker compose up
# docker compose --profile cuda up signsight-cuda

x-service: &service
  environment:
    - SIGNSIGHT_API_KEY
    - SIGNSIGHT_CORS_ORIGINS
    - SIGNSIGHT_CAPTURE_DIR  # This and a model of your own need a volume too.
    - SIGNSIGHT_CAPTURE_MAX_BYTES
    - SIGNSIGHT_MODEL_DIR
  read_only: true
  volumes: [/tmp]  # For shared metrics and surveys' uploads, which in a tmpfs would take memory.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  restart: unless-stopped

services:
  signsight:
    <<: *service
    build: {context: ., target: cpu}
    image: signsight:0.4.0
    ports: ["127.0.0.1:8000:8000"]

  signsight-cuda:
    <<: *service
    profiles: [cuda]
    build: {context: ., target: cuda}
    image: signsight:0.4.0-cuda
    ports: ["127.0.0.1:8001:8000"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
