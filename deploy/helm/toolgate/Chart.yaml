apiVersion: v2
name: toolgate
description: Toolgate's gateway and policy app, on your own Postgres and Redis
type: application
version: 0.1.0
appVersion: 0.1.0
