"""Read a request's body into memory, within the limits on size, time and total memory."""
