apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-queue
spec:
  selector:
    matchLabels: {app: queue}
  template:
    metadata:
      labels: {app: queue}
    spec:
      {{- if .Values.volumePermissions.enabled }}
      initContainers:
        - name: volume-permissions
          image: busybox:1.37
      {{- end }}
      containers:
        - name: queue
          image: nats:2.10
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
        {{- if .Values.metrics.enabled }}
        - name: metrics
          image: natsio/prometheus-nats-exporter:0.17.3
          resources:
            {{- toYaml .Values.metrics.resources | nindent 12 }}
        {{- end }}
