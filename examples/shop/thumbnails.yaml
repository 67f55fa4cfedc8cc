# BestEffort on purpose: it uses only what is spare, and starts over if it is killed.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: thumbnails
  namespace: shop
  annotations:
    qoslint/expect-qos: BestEffort
spec:
  schedule: "0 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers:
            - name: thumbnails
              image: example.com/shop/thumbnails:2.4.0
