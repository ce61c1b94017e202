"""What is worked out from the data that the clients and the map give."""
