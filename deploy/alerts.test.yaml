# promtool test rules deploy/alerts.test.yaml
# Each fault begins after an hour of healthy traffic.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'signsight_requests_total{status="200"}', values: 0+100x90}
      - {series: 'signsight_requests_total{status="500"}', values: 0x59 0+5x30}
      - {series: 'signsight_requests_total{status="503"}', values: 0+1x59 60+20x30}
      - {series: 'signsight_request_seconds_bucket{route="/detect", le="2.5"}', values: 0+100x59 6000+50x30}
      - {series: 'signsight_request_seconds_bucket{route="/detect", le="5.0"}', values: 0+100x90}
      - {series: 'signsight_request_seconds_bucket{route="/detect", le="+Inf"}', values: 0+100x90}
      - {series: 'signsight_pictures_total{model="stvo", outcome="recognized"}', values: 0+70x59 4200x30}
      - {series: 'signsight_pictures_total{model="stvo", outcome="no_sign"}', values: 0+30x59 1800+100x30}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 59m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 80m
        exp_samples:
          - {labels: '{alertname="SignSightErrors"}', value: 1}
          - {labels: '{alertname="SignSightSlow"}', value: 1}
          - {labels: '{alertname="SignSightOverloaded"}', value: 1}
          - {labels: '{alertname="SignSightUnrecognizedJump"}', value: 1}
