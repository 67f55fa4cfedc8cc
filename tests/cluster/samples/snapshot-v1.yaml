# Written by `qoslint snapshot`. Use it with `qoslint check --cluster-file`.
apiVersion: qoslint/v1
kind: ClusterSnapshot
namespace: shop
serverVersion: v1.34.3
listed:
  - Namespace
  - LimitRange
  - PriorityClass
  - RuntimeClass
  - Node
listedIn:
  ResourceQuota:
    - shop
---
apiVersion: v1
kind: Namespace
metadata:
  name: default
  labels:
    kubernetes.io/metadata.name: default
---
apiVersion: v1
kind: Namespace
metadata:
  name: kube-node-lease
  labels:
    kubernetes.io/metadata.name: kube-node-lease
---
apiVersion: v1
kind: Namespace
metadata:
  name: kube-public
  labels:
    kubernetes.io/metadata.name: kube-public
---
apiVersion: v1
kind: Namespace
metadata:
  name: kube-system
  labels:
    kubernetes.io/metadata.name: kube-system
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  annotations:
    config.linkerd.io/proxy-memory-limit: 64Mi
  labels:
    kubernetes.io/metadata.name: shop
    "on": "1e3"
    team: web
---
apiVersion: v1
kind: LimitRange
metadata:
  name: defaults
  namespace: shop
spec:
  limits:
    - type: Container
      default:
        cpu: 200m
        memory: 256Mi
      defaultRequest:
        cpu: 200m
        memory: 256Mi
      max:
        memory: 20Gi
---
apiVersion: v1
kind: ResourceQuota
metadata:
  name: compute
  namespace: shop
spec:
  hard:
    pods: "20"
    requests.memory: 20Gi
  scopeSelector:
    matchExpressions:
      - operator: In
        scopeName: PriorityClass
        values:
          - standard
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: standard
globalDefault: true
preemptionPolicy: PreemptLowerPriority
value: 100
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: system-cluster-critical
preemptionPolicy: PreemptLowerPriority
value: 2000000000
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: system-node-critical
preemptionPolicy: PreemptLowerPriority
value: 2000001000
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: sandbox
handler: kata
overhead:
  podFixed:
    memory: 100Mi
---
apiVersion: v1
kind: Node
metadata:
  name: large
spec:
  taints:
    - effect: NoSchedule
      key: batch
status:
  allocatable:
    cpu: "4"
    memory: 64Gi
    pods: "110"
  capacity:
    cpu: "4"
    memory: 64Gi
    pods: "110"
---
apiVersion: v1
kind: Node
metadata:
  name: small
  labels:
    zone: a
status:
  allocatable:
    cpu: "4"
    memory: 8Gi
    pods: "110"
  capacity:
    cpu: "4"
    memory: 8Gi
    pods: "110"
