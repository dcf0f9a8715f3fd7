"""The SignSight service. It never imports training or TensorFlow."""
