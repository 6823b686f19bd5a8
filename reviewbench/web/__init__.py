"""The server, its routes and the browser components."""
