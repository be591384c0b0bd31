# Three tiers and a migration hook: a store, then an API and a worker, and a web server once the API is ready.
# The sandbox.davit.dev annotations pace the sandbox's simulated pods. A real cluster ignores them.
apiVersion: v1
kind: ConfigMap
metadata:
  name: pages
  annotations:
    helm.sh/resource-group: web
data:
  index.html: |
    <h1>The shop</h1>
    <p>We sell rope.</p>
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: banner
  annotations:
    helm.sh/resource-group: web
data:
  index.html: |
    <p>Opening week: everything ships free.</p>
---
apiVersion: v1
kind: Service
metadata:
  name: store
  annotations:
    helm.sh/resource-group: store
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
  annotations:
    helm.sh/resource-group: store
spec:
  selector:
    matchLabels:
      app: store
  template:
    metadata:
      labels:
        app: store
      annotations:
        sandbox.davit.dev/delay-ms: "700"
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
  name: api
  annotations:
    helm.sh/resource-group: api
spec:
  selector:
    app: api
  ports:
    - port: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  annotations:
    helm.sh/resource-group: api
    helm.sh/depends-on/resource-groups: [store]
spec:
  selector:
    matchLabels:
      app: api
  template:
    metadata:
      labels:
        app: api
      annotations:
        sandbox.davit.dev/delay-ms: "500"
    spec:
      containers:
        - name: api
          image: busybox:1.37
          command: [sh, -c, "echo 1 > /tmp/version && exec httpd -f -p 8080 -h /tmp"]
          readinessProbe:
            httpGet:
              path: /version
              port: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
  annotations:
    helm.sh/resource-group: worker
    helm.sh/depends-on/resource-groups: [store]
spec:
  selector:
    matchLabels:
      app: worker
  template:
    metadata:
      labels:
        app: worker
      annotations:
        sandbox.davit.dev/delay-ms: "2000"
    spec:
      containers:
        - name: worker
          image: redis:7.4-alpine
          command: [redis-cli, -h, store, SUBSCRIBE, orders]
---
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations:
    helm.sh/resource-group: web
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
  annotations:
    helm.sh/resource-group: web
    helm.sh/depends-on/resource-groups: [api]
spec:
  replicas: 2
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
      annotations:
        sandbox.davit.dev/delay-ms: "700"
    spec:
      containers:
        - name: nginx
          image: nginx:1.27-alpine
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
              - configMap:
                  name: banner
                  items:
                    - key: index.html
                      path: banner.html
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
        sandbox.davit.dev/delay-ms: "700"
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: redis:7.4-alpine
          command: [redis-cli, -h, store, SET, schema-version, "1"]
