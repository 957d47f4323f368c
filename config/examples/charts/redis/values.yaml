image: redis:8.2
# -- The port of the server and of its Service.
port: 6379
# -- How much memory the keys may take.
maxMemory: 100mb
