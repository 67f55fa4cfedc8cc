apiVersion: v1
kind: ResourceQuota
metadata: {name: budget, namespace: sales}
spec: {hard: {pods: '1'}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {"name": "till", "namespace": "sales"}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: app
          image: app
          resources: {limits: {cpu: 500m, memory: 512Mi}}
