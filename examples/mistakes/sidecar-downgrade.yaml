# One small sidecar costs the whole pod its class.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
spec:
  replicas: 2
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
        - name: logs
          image: example.com/shop/logs:1.3.0
          resources:
            requests: {cpu: 10m, memory: 32Mi}
