# The shop's next version: a new page, image and schema, one more replica, and no banner.
# The sandbox.davit.dev annotations pace the sandbox's simulated pods. A real cluster ignores them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: pages
data:
  index.html: |
    <h1>The shop</h1>
    <p>We sell rope and anchors.</p>
---
apiVersion: v1
kind: Service
metadata:
  name: store
spec:
  selector:
    app: store
  ports:
    - port: 6379
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: store
spec:
  selector:
    matchLabels:
      app: store
  template:
    metadata:
      labels:
        app: store
      annotations:
        sandbox.davit.dev/delay-ms: "1000"
    spec:
      containers:
        - name: redis
          image: redis:7.4-alpine
          readinessProbe:
            tcpSocket:
              port: 6379
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
  ports:
    - port: 80
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
      annotations:
        sandbox.davit.dev/delay-ms: "1500"
    spec:
      containers:
        - name: nginx
          image: nginx:1.28-alpine
          readinessProbe:
            httpGet:
              path: /
              port: 80
          volumeMounts:
            - name: pages
              mountPath: /usr/share/nginx/html
      volumes:
        - name: pages
          projected:
            sources:
              - configMap:
                  name: pages
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: post-install,pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 2
  template:
    metadata:
      annotations:
        sandbox.davit.dev/delay-ms: "1500"
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: redis:7.4-alpine
          command: [redis-cli, -h, store, SET, schema-version, "2"]
