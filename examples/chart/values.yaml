replicas: 2

server:
  image: nginx:1.27
  resources: {}

metrics:
  enabled: true
  image: nginx/nginx-prometheus-exporter:1.4
  resources: {}
