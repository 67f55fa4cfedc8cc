apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: orders, namespace: data}
spec:
  instances: 3
  storage: {size: 100Gi}
  resources:
    limits: {cpu: "2", memory: 16Gi}
  affinity:
    nodeSelector: {pool: db}
    tolerations:
      - {key: dedicated, value: db, effect: NoSchedule}
