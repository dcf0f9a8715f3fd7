"""The layers between the socket and the routes: the connection, middleware and error handlers."""
