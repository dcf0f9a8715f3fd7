"""Dynamic batching: the queues of waiting pictures, and the thread that runs the model on them."""
