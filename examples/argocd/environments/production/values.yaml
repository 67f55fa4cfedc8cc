replicas: 3
resources:
  limits:
    cpu: 500m
    memory: 4Gi
