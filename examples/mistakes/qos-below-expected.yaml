# Someone lowered a request, and with it the class.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ledger
  namespace: shop
  annotations:
    qoslint/expect-qos: Guaranteed
spec:
  replicas: 1
  selector:
    matchLabels: {app: ledger}
  template:
    metadata:
      labels: {app: ledger}
    spec:
      containers:
        - name: ledger
          image: example.com/shop/ledger:2.4.0
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "1", memory: 1Gi}
