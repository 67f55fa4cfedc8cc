kinds:
  - group: postgresql.cnpg.io
    kind: Cluster
    operator: CloudNativePG 1.30
    pods:
      - replicas: instances
        paused: "$.metadata.annotations[cnpg.io/hibernation]=on"
        fields:
          metadata: inheritedMetadata
          spec.priorityClassName: priorityClassName
          spec.nodeSelector: affinity.nodeSelector
          spec.tolerations: affinity.tolerations
          spec.affinity.nodeAffinity: affinity.nodeAffinity
        volume-sizes:
          - storage.size
          - walStorage.size
          - "tablespaces[].storage.size"
          - ephemeralVolumesSizeLimit.shm
          - ephemeralVolumesSizeLimit.temporaryData
        patches: "$.metadata.annotations[cnpg.io/podPatch]"
        additions: "plugins[name!=barman-cloud.cloudnative-pg.io]"
        linked:
          group: barmancloud.cnpg.io
          kind: ObjectStore
          name: &store "plugins[name=barman-cloud.cloudnative-pg.io].parameters.barmanObjectName"
        containers:
          - name: postgres
            resources: resources
            command: [postgres, -c, "shared_buffers=$(postgresql.parameters.shared_buffers)"]
          - {name: bootstrap-controller, role: init, like: postgres}
          # From plugin-barman-cloud 0.14.
          - name: plugin-barman-cloud
            role: sidecar
            when: *store
            unless: "plugins[name=barman-cloud.cloudnative-pg.io].enabled=false"
            resources: "@.spec.instanceSidecarConfiguration.resources"
  - group: postgresql.cnpg.io
    kind: Pooler
    operator: CloudNativePG 1.30
    pods:
      - replicas: instances
        template: template
        containers:
          - {name: pgbouncer}
          - {name: bootstrap-controller, role: init, resources: template.spec.resources}
