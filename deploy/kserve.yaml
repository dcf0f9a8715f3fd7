# Named after the model, because KServe routes /v2/models/<name> by the service's name.
apiVersion: serving.kserve.io/v1beta1
kind: InferenceService
metadata:
  name: gtsrb
spec:
  predictor:
    minReplicas: 1
    enableServiceLinks: false
    containers:
      - name: kserve-container
        image: signsight:0.4.0  # Put your registry in front.
        env:
          - {name: PROTOCOL, value: v2}
        ports:
          - {containerPort: 8000, protocol: TCP}
        readinessProbe:
          httpGet: {path: /v2/health/ready, port: 8000}
        resources:
          requests: {cpu: "1", memory: 1536Mi}
          limits: {cpu: "1", memory: 1536Mi}
