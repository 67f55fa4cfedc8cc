# The mistake: this raises the request and leaves the base's 256Mi limit in place.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  template:
    spec:
      containers:
        - name: shop
          resources:
            requests:
              memory: 512Mi
