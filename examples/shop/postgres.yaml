apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: postgres
  namespace: shop
  annotations:
    qoslint/expect-qos: Guaranteed
spec:
  serviceName: postgres
  selector:
    matchLabels: {app: postgres}
  template:
    metadata:
      labels: {app: postgres}
    spec:
      priorityClassName: shop-critical
      containers:
        - name: postgres
          image: postgres:17
          envFrom:
            - secretRef: {name: postgres}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "1", memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
