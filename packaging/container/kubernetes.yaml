# Two daemons on a PostgreSQL and a Redis that you run already. See docs/containers.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: alertd
data:
  alertd.conf: |
    [postgres]
    url = postgresql://alertd@postgres/billing
    password_env = ALERTD_DATABASE_PASSWORD

    [redis]
    url = redis://redis:6379/0

    [http]
    listen = 0.0.0.0:9470

    [rule low_balance]
    query = SELECT id, name, email, balance, threshold FROM accounts WHERE active OR balance <= 0
    channels = email

    [channel email]
    type = smtp
    url = smtp://mail.example.com:587
    user = alerts@example.com
    password_env = ALERTD_MAIL_PASSWORD
    from = Example Billing <alerts@example.com>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: alertd
spec:
  replicas: 2
  # The old daemons send until a new one has migrated the ledger and is ready.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app: alertd}
  template:
    metadata:
      labels: {app: alertd}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: alertd
          image: alertd:0.3.0
          envFrom:
            - secretRef: {name: alertd}
          ports:
            - {name: http, containerPort: 9470}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /etc/alertd.conf, subPath: alertd.conf, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: alertd}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: alertd
spec:
  selector: {app: alertd}
  ports:
    - {name: http, port: 9470, targetPort: http}
