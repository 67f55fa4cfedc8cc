apiVersion: v1
kind: Pod
metadata:
  name: broken
spec: [
---
apiVersion: v1
kind: [
