apiVersion: v1
kind: Service
metadata:
  name: signsight
spec:
  selector: {app.kubernetes.io/name: signsight}
  ports:
    - {name: http, port: 80, targetPort: http}
