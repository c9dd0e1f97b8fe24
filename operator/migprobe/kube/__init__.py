"""All I/O with Kubernetes: the client, its login, caches, queues and the Lease."""
