# The replicas fill the quota exactly, so a rollout has no room for its first new pod.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: budget
  namespace: catalog
spec:
  hard:
    requests.memory: 3Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: indexer
  namespace: catalog
spec:
  replicas: 3
  selector:
    matchLabels: {app: indexer}
  template:
    metadata:
      labels: {app: indexer}
    spec:
      containers:
        - name: indexer
          image: example.com/shop/indexer:2.4.0
          resources:
            requests: {cpu: 250m, memory: 1Gi}
