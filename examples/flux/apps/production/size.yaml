apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: storefront
spec:
  values:
    replicas: 3
    resources:
      limits:
        memory: 2Gi
