kinds:
  - group: argoproj.io
    kind: Workflow
    operator: &operator Argo Workflows 4.1
    pods:
      - &step
        each: "spec.templates[]"
        when: [container, script, containerSet]
        on-demand: true
        spec: [^., .]
        fields:
          metadata: [^.podMetadata, metadata]
          spec.priorityClassName: [^.podPriorityClassName, priorityClassName]
          spec.containers: [sidecars, containerSet.containers]
          spec.initContainers: initContainers
        patches: [podSpecPatch, ^.podSpecPatch, ^.templateDefaults]
        caveat: the controller's ConfigMap can give every container a default size
        containers:
          - {name: main, when: container, fields-from: container, resources: container.resources}
          - {name: main, when: script, fields-from: script, resources: script.resources}
          - &executor {name: wait, sized-in: executor.resources in the controller's ConfigMap, configurable: true}
          - {<<: *executor, name: init, role: init}
      - &resource
        each: "spec.templates[]"
        when: resource
        unless: [resource.action=get, resource.action=delete]
        on-demand: true
        lower-bound: it applies a manifest that qoslint does not read
  - {group: argoproj.io, kind: WorkflowTemplate, operator: *operator, pods: [*step, *resource]}
  - group: argoproj.io
    kind: CronWorkflow
    operator: *operator
    pods:
      - {<<: *step, each: "spec.workflowSpec.templates[]"}
      - {<<: *resource, each: "spec.workflowSpec.templates[]"}
