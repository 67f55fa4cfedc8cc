apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  namespace: prod
  labels:
    tier: critical
spec:
  replicas: 1
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: search
          image: example/search
          resources:
            requests:
              cpu: "1"
              memory: 12Gi
            limits:
              cpu: "2"
              memory: 16Gi
