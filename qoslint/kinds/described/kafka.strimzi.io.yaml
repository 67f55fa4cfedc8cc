kinds:
  - group: kafka.strimzi.io
    kind: KafkaNodePool
    operator: &operator Strimzi 1.2
    pods:
      - spec: template.pod
        fields: {metadata: template.pod.metadata}
        owner-kind: StrimziPodSet
        volume-sizes: &volumes
          - storage.size
          - storage.sizeLimit
          - "storage.volumes[].size"
          - "storage.volumes[].sizeLimit"
          - template.pod.tmpDirSizeLimit
        linked:
          group: kafka.strimzi.io
          kind: Kafka
          name: "$.metadata.labels[strimzi.io/cluster]"
          inherits:
            jvmOptions: spec.kafka.jvmOptions
            template.pod: spec.kafka.template.pod
            resources: spec.kafka.resources  # up to Strimzi 0.51
        # Some brokers also get the init container kafka-init. It has the same size, and so changes nothing.
        containers:
          - &jvm
            name: kafka
            resources: resources
            command: [java, "-Xms$(jvmOptions.-Xms)", "-Xmx$(jvmOptions.-Xmx)"]
  - group: kafka.strimzi.io
    kind: KafkaConnect
    operator: *operator
    pods:
      - &pods
        spec: template.pod
        fields: {metadata: template.pod.metadata}
        owner-kind: StrimziPodSet
        volume-sizes: *volumes
        containers: [{<<: *jvm, name: connect}]
  - group: kafka.strimzi.io
    kind: KafkaMirrorMaker2
    operator: *operator
    pods: [{<<: *pods, containers: [{<<: *jvm, name: mirrormaker2}]}]
  - group: kafka.strimzi.io
    kind: KafkaBridge
    operator: *operator
    pods: [{<<: *pods, containers: [{<<: *jvm, name: bridge}]}]
  - group: kafka.strimzi.io
    kind: Kafka
    operator: *operator
    pods:
      # The first two are from before node pools and KRaft, up to Strimzi 0.45.
      - <<: *pods
        name: kafka
        each: spec.kafka
        when: replicas
        unless: "$.metadata.annotations[strimzi.io/node-pools]=enabled"
        containers: [*jvm]
      - <<: *pods
        name: zookeeper
        each: spec.zookeeper
        unless: "$.metadata.annotations[strimzi.io/kraft]=enabled"
        containers: [{<<: *jvm, name: zookeeper}]
      - <<: *pods
        name: entity-operator
        each: spec.entityOperator
        when: [topicOperator, userOperator]
        containers:
          - name: topic-operator
            when: topicOperator
            resources: topicOperator.resources
            command: [java, "-Xms$(topicOperator.jvmOptions.-Xms)", "-Xmx$(topicOperator.jvmOptions.-Xmx)"]
          - name: user-operator
            when: userOperator
            resources: userOperator.resources
            command: [java, "-Xms$(userOperator.jvmOptions.-Xms)", "-Xmx$(userOperator.jvmOptions.-Xmx)"]
      - {<<: *pods, name: cruise-control, each: spec.cruiseControl, containers: [{<<: *jvm, name: cruise-control}]}
      - <<: *pods
        name: kafka-exporter
        each: spec.kafkaExporter
        containers: [{name: kafka-exporter, resources: resources}]
