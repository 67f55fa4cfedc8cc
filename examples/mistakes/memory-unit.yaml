# A lower-case m means thousandths, for memory too.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  namespace: shop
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
          image: example.com/shop/search:2.4.0
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 400m}
