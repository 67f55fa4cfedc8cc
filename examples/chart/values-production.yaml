# Two mistakes on purpose. Try: qoslint check examples/chart --values examples/chart/values-production.yaml
server:
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {cpu: 500m, memory: 512Mi}

# The chart calls this `metrics`, so the sidecar stays unsized and the pod is not Guaranteed.
exporter:
  resources:
    requests: {cpu: 50m, memory: 32Mi}
    limits: {cpu: 50m, memory: 32Mi}
