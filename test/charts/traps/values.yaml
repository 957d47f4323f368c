# -- How many pods serve.
replicas: 1
image: localhost/busybox:e2e
greeting: hello
database:
  ## @param database.port Where the database listens.
  port: 5432
  # Made up if it is empty.
  password: ""
  keyName: password
  length: 16
admin:
  password: open-sesame
exporter: false
tls:
  enabled: true
  host: traps.example.com
  client: false
hooks: false
claim: false
labels: {}
