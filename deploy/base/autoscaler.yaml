apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: signsight
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: signsight}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
