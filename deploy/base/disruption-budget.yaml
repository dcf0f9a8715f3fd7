apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: signsight
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: signsight}
