"""Process-level services: errors, files, caches, logging, devices, concurrency and run directories."""
