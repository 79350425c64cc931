"""The running service: it joins capture, the socket and the background work."""
