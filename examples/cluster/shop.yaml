apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: essential}
value: 1000
---
# Guaranteed and important: it is placed first and evicted last.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  replicas: 1
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      priorityClassName: essential
      containers:
        - name: db
          image: registry.example/db:1.0
          resources:
            requests: {cpu: 600m, memory: 1536Mi}
            limits: {cpu: 600m, memory: 1536Mi}
---
# Guaranteed too, but its CPU limit is close to what it uses.
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, namespace: shop}
spec:
  replicas: 3
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: api
          image: registry.example/api:1.0
          resources:
            requests: {cpu: 400m, memory: 640Mi}
            limits: {cpu: 400m, memory: 640Mi}
---
# Requests far less than it uses, and has no limit: this is the bet.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cache, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers:
        - name: cache
          image: registry.example/cache:1.0
          resources:
            requests: {cpu: 100m, memory: 256Mi}
---
# May burst, up to a memory limit that a busy day reaches.
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker}}
    spec:
      containers:
        - name: worker
          image: registry.example/worker:1.0
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 768Mi}
---
# One on each node.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: logs, namespace: shop}
spec:
  selector: {matchLabels: {app: logs}}
  template:
    metadata: {labels: {app: logs}}
    spec:
      containers:
        - name: logs
          image: registry.example/logs:1.0
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 512Mi}
---
# BestEffort, and still not the first to be evicted.
apiVersion: batch/v1
kind: Job
metadata: {name: report, namespace: shop}
spec:
  parallelism: 1
  template:
    metadata: {labels: {app: report}}
    spec:
      restartPolicy: Never
      containers:
        - name: report
          image: registry.example/report:1.0
