# Two replicas that serve the namespace they are in. Set the image, and create the Secret first:
#   kubectl create secret generic davit --from-literal=token="$(openssl rand -hex 32)"
apiVersion: v1
kind: ServiceAccount
metadata:
  name: davit
---
# What the releases are made of, and Secrets for their records. Add your own kinds.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: davit
rules:
  - apiGroups: [""]
    resources: [secrets, configmaps, services, serviceaccounts, persistentvolumeclaims, pods]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [apps, batch]
    resources: [deployments, statefulsets, daemonsets, replicasets, jobs, cronjobs]
    verbs: [get, list, watch, create, update, patch, delete]
  # These only explain failures.
  - apiGroups: [""]
    resources: [pods/log, events]
    verbs: [get, list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: davit
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: davit
subjects:
  - kind: ServiceAccount
    name: davit
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: davit
spec:
  replicas: 2
  selector:
    matchLabels:
      app: davit
  template:
    metadata:
      labels:
        app: davit
    spec:
      serviceAccountName: davit
      containers:
        - name: davit
          image: registry.example.com/davit
          args: [serve, --host=0.0.0.0, --port=8080]
          env:
            - name: DAVIT_TOKEN
              valueFrom:
                secretKeyRef:
                  name: davit
                  key: token
            - name: DAVIT_CONFIG
              value: |
                clusters:
                  default:
                    maxRuns: 10
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
---
apiVersion: v1
kind: Service
metadata:
  name: davit
spec:
  selector:
    app: davit
  ports:
    - port: 80
      targetPort: http
