nodes:
  - {cpu: 4, memory: 16Gi, count: 2}
  - {cpu: 4, memory: 20Gi, count: 3, labels: {pool: db}, taints: ["dedicated=db:NoSchedule"]}
