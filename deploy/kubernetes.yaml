# Two Hookline nodes on a PostgreSQL that you provide. Build the Dockerfile, push the image, name it below, then:
#
#   kubectl create secret generic hookline \
#     --from-literal=HOOKLINE_DATABASE='postgres://…' \
#     --from-literal=HOOKLINE_PUBLIC_URL=https://webhooks.example.com \
#     --from-literal=HOOKLINE_ADMIN_KEY="$(openssl rand -hex 24)" \
#     --from-literal=HOOKLINE_SECRET_KEY="$(openssl rand -base64 32)"
#   kubectl apply -f kubernetes.yaml
#
# Back up the secret key: without it the data cannot be used.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: hookline
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: hookline}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hookline}
    spec:
      terminationGracePeriodSeconds: 90 # attempts in flight finish first
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add HOOKLINE_* variables
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: hookline}
      containers:
        - name: hookline
          image: hookline:0.0.0-dev
          envFrom:
            - secretRef: {name: hookline}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: {seconds: 5} # until the Service stops sending calls here; Kubernetes 1.30 or later
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: hookline
spec:
  selector: {app.kubernetes.io/name: hookline}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hookline
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: hookline}
