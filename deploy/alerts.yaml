# Prometheus alert rules. Name this file under `rule_files`.
groups:
  - name: signsight
    rules:
      - alert: SignSightErrors
        expr: |
          sum by (job) (rate(signsight_requests_total{status="500"}[5m]))
            / sum by (job) (rate(signsight_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of the requests fail. The log has the cause.

      # Batches are left out, since their time depends on their size.
      - alert: SignSightSlow
        expr: |
          histogram_quantile(0.95, sum by (job, route, le) (
            rate(signsight_request_seconds_bucket{route=~"/predict|/detect|/explain"}[5m])
          )) > 2.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the answers take 2.5 s. signsight_stage_seconds shows where.

      - alert: SignSightOverloaded
        expr: |
          sum by (job) (rate(signsight_requests_total{status="503"}[5m]))
            / sum by (job) (rate(signsight_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Over 5% of the requests are refused as overload. Add workers or replicas.

      # The usual share depends on what the cameras see, so the day before is the measure.
      # Versions are summed, so that a worse new one stands out against the old.
      - alert: SignSightUnrecognizedJump
        expr: |
          sum by (job, model) (rate(signsight_pictures_total{outcome!="recognized"}[15m]))
            / sum by (job, model) (rate(signsight_pictures_total[15m]))
          - sum by (job, model) (rate(signsight_pictures_total{outcome!="recognized"}[1d] offset 15m))
            / sum by (job, model) (rate(signsight_pictures_total[1d] offset 15m))
          > 0.2
          and sum by (job, model) (increase(signsight_pictures_total[15m])) >= 20
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The share of pictures with no recognized sign rose by over 20 points. Check the cameras and the model.
