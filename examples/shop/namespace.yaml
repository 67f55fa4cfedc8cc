apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
# No defaults here: they would give the thumbnail job requests, and so another class.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: budget
  namespace: shop
spec:
  scopes: [NotBestEffort]
  hard:
    requests.cpu: "6"
    requests.memory: 8Gi
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: shop-critical
value: 100000
preemptionPolicy: PreemptLowerPriority
description: Orders cannot be taken without these pods.
