# The Deployment applies without complaint, and never gets a pod.
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
  namespace: reports
spec:
  limits:
    - type: Container
      default: {memory: 512Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: exporter
  namespace: reports
spec:
  replicas: 1
  selector:
    matchLabels: {app: exporter}
  template:
    metadata:
      labels: {app: exporter}
    spec:
      containers:
        - name: exporter
          image: example.com/shop/exporter:2.4.0
          resources:
            requests: {cpu: 250m, memory: 1Gi}
