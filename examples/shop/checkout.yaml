# Guaranteed: every container has limits, and the server copies the requests from them.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
  annotations:
    qoslint/expect-qos: Guaranteed
spec:
  replicas: 2
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      priorityClassName: shop-critical
      initContainers:
        - name: db-proxy
          image: example.com/shop/db-proxy:1.9.2
          restartPolicy: Always
          resources:
            limits: {cpu: 100m, memory: 64Mi}
      containers:
        - name: checkout
          image: example.com/shop/checkout:2.4.0
          resources:
            limits: {cpu: 500m, memory: 512Mi}
