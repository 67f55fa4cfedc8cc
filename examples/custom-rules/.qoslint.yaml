custom-rules:
  fixed-memory:
    each: container
    when: workload.namespace == "prod"
    require: has(container.limits.memory) && container.limits.memory == container.requests.memory
    message: in prod, a memory limit must equal its request

  size-ceiling:
    when: has(workload.requests.memory) && !("capacity/approved-by" in workload.annotations)
    require: workload.requests.memory <= quantity("8Gi")
    message: a pod that requests more than 8Gi needs the annotation capacity/approved-by

  cpu-limit:
    each: container
    when: workload.qos != "Guaranteed" && !has(container.injected_by)
    require: '!has(container.limits.cpu)'
    message: we set no CPU limits outside Guaranteed pods, since they throttle
    severity: warning

  single-replica:
    when: workload.namespace == "prod" && workload.kind in ["Deployment", "StatefulSet"]
    require: workload.replicas >= 2
    message: a service in prod needs two replicas to survive a node drain

  unprotected-critical:
    when: has(workload.labels.tier) && workload.labels.tier == "critical"
    require: workload.qos == "Guaranteed" && workload.priority_class == "business-critical"
    message: a critical service must be Guaranteed and use the PriorityClass business-critical
