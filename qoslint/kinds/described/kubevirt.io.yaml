# The size of `compute` is computed in read/operators/computed.py.
kinds:
  - group: kubevirt.io
    kind: VirtualMachineInstance
    operator: &operator KubeVirt 1.9
    pods:
      - &launcher
        spec: .
        volume-sizes: ["volumes[].emptyDisk.capacity", "volumes[].hostDisk.capacity"]
        lower-bound: the overhead of a virtual machine depends on its devices and on the cluster's settings
        caveat: the cluster's settings and an instance type can change its requests and limits
        containers:
          - {name: compute}
          - name: guest-console-log
            unless: [domain.cpu.dedicatedCpuPlacement, domain.devices.logSerialConsole=false]
            requests: {cpu: 5m, memory: 35M}
            limits: {cpu: 15m, memory: 60M}
            sized-in: the KubeVirt resource
            configurable: true
  - group: kubevirt.io
    kind: VirtualMachine
    operator: *operator
    pods:
      - <<: *launcher
        each: spec.template.spec
        fields: {metadata: ^.metadata}
        paused: [$.spec.running=false, $.spec.runStrategy=Halted]
