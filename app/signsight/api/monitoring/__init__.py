"""What an operator watches: the JSON log and the Prometheus metrics."""
