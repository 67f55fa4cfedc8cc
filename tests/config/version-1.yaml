# As users stored it with version 1 of the format. Never edit this file: later releases must open it as it is.
version: 1
kube-version: "1.34"
namespace: shop
exclude: [vendor/]
nodes: [{cpu: 4, memory: 16Gi, count: 3, provider: eks}]
fail-on: warning
strict: true
rules:
  no-memory-limit: warning
  best-effort: off
  limit-overcommit: {severity: error, max-ratio: 8}
expect: [{kind: StatefulSet, namespace: shop, name: "postgres*", qos: Guaranteed}]
ignore: [{rule: best-effort, kind: Job, namespace: batch, name: "*", container: "*", path: jobs/, reason: interruptible}]
inject: true
injectors:
  istio: {native: false, requests: {cpu: 10m, memory: 40Mi}}
  tracer:
    when: [{pod-label: trace=on}]
    unless: [{namespace: kube-system}]
    containers: [{name: tracer, role: sidecar}]
    limits: {cpu: 50m, memory: 32Mi}
    annotations: {limits.memory: example.com/tracer-memory}
kinds: [{group: example.com, kind: Worker, pods: [{template: pod, replicas: size}]}]
targets:
  - {name: prod, paths: [app], namespace: shop, set: [a=b], release-name: shop, api-versions: [example.com/v1]}
