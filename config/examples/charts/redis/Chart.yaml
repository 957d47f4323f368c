apiVersion: v2
name: redis
description: One Redis server with a password, as a chart to try trimtab with.
version: 1.0.0
