apiVersion: apps/v1
kind: Deployment
metadata: {"name": "api", "namespace": "shop"}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: app
          resources: {}
---
apiVersion: apps/v1
kind: Deployment
metadata: {"name": "api", "namespace": "shop"}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: app
          resources: {limits: {cpu: 500m, memory: 512Mi}}
