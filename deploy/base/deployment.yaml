apiVersion: apps/v1
kind: Deployment
metadata:
  name: signsight
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: signsight}
  template:
    metadata:
      labels: {app.kubernetes.io/name: signsight}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9000"}
    spec:
      # Otherwise the Service would set SIGNSIGHT_PORT to tcp://...
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: signsight}
      containers:
        - name: signsight
          image: signsight
          ports:
            - {name: http, containerPort: 8000}
            - {name: metrics, containerPort: 9000}  # Needs no key, so the Service leaves it out.
          env:
            - {name: SIGNSIGHT_METRICS_PORT, value: "9000"}
            - name: SIGNSIGHT_API_KEY
              valueFrom:
                secretKeyRef: {name: signsight, key: api-key, optional: true}
          resources:  # One worker for each CPU of the limit, with 1.5 GiB, and 1 GiB for its surveys.
            requests: {cpu: "1", memory: 1536Mi}
            limits: {cpu: "1", memory: 2560Mi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 30
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          lifecycle:
            preStop:  # Keep serving until the Service has stopped sending.
              exec: {command: [sleep, "5"]}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp  # For the workers' shared metrics, and four surveys' uploads for each worker.
          emptyDir: {sizeLimit: 3Gi}
