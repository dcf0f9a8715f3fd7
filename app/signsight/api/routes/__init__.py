"""The routes, with one router for each group, and the types of their requests and replies."""
