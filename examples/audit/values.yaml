resources:
  requests: {cpu: 500m, memory: 1Gi}
  limits: {cpu: 500m, memory: 1Gi}

metrics:
  enabled: false
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {cpu: 50m, memory: 64Mi}

volumePermissions:
  enabled: false
