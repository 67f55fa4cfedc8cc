# The scheduler reads priorities. The kernel's OOM killer does not.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: payments
value: 1000000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels: {app: payments}
  template:
    metadata:
      labels: {app: payments}
    spec:
      priorityClassName: payments
      containers:
        - name: payments
          image: example.com/shop/payments:2.4.0
