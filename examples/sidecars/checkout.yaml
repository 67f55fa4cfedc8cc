# The container is sized to be Guaranteed, but the namespace's label has Istio add a proxy that is not.
apiVersion: v1
kind: Namespace
metadata:
  name: mesh
  labels: {istio-injection: enabled}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: mesh
spec:
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
        - name: checkout
          image: example.com/shop/checkout:2.4.0
          resources:
            limits: {cpu: 500m, memory: 512Mi}
