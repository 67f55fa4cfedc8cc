# The scheduler reserves 128Mi, and the container may take 4Gi.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: images
  namespace: shop
spec:
  replicas: 1
  selector:
    matchLabels: {app: images}
  template:
    metadata:
      labels: {app: images}
    spec:
      containers:
        - name: images
          image: example.com/shop/images:2.4.0
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {memory: 4Gi}
