apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: storefront
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example.com/shop/deploy.git
        revision: HEAD
        directories:
          - path: environments/*
  template:
    metadata:
      name: "storefront-{{ .path.basename }}"
    spec:
      project: default
      destination:
        name: "{{ .path.basename }}"
        namespace: shop
      sources:
        - repoURL: https://git.example.com/shop/deploy.git
          path: infrastructure
        - repoURL: https://git.example.com/shop/deploy.git
          path: charts/shop
          helm:
            releaseName: storefront
            valueFiles:
              - "/{{ .path.path }}/values.yaml"
