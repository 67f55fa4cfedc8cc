resources:
  - ../base
patches:
  - path: size.yaml
