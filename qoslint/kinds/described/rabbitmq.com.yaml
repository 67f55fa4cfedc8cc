kinds:
  - group: rabbitmq.com
    kind: RabbitmqCluster
    operator: RabbitMQ Cluster Operator 2.22
    pods:
      - spec: .
        template: override.statefulSet.spec.template
        volume-sizes: persistence.storage
        containers:
          - name: rabbitmq
            resources: resources
            requests: {cpu: 1000m, memory: 2Gi}
            limits: {cpu: 2000m, memory: 2Gi}
            defaults: if-absent
          - {name: setup-container, role: init, requests: {cpu: 20m, memory: 64Mi}, limits: {cpu: 20m, memory: 64Mi}}
