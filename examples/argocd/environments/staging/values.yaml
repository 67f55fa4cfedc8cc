replicas: 1
resources:
  limits:
    cpu: 500m
    memory: 1Gi
