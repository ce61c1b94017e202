# The server. The secret `opsagent` holds OPSAGENT_TOKEN, and any of OPENAI_* and PROMETHEUS_URL.
apiVersion: v1
kind: ConfigMap
metadata: {name: opsagent, namespace: opsagent}
data:
  config.yaml: |
    server:
      token: ${OPSAGENT_TOKEN}
      hosts: [opsagent, opsagent.opsagent, opsagent.opsagent.svc, opsagent.opsagent.svc.cluster.local]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: opsagent, namespace: opsagent}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 10Gi}}  # the history, and the embedded model
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: opsagent, namespace: opsagent}
spec:
  replicas: 1
  strategy: {type: Recreate}  # the history is one SQLite file
  selector: {matchLabels: {app.kubernetes.io/name: opsagent}}
  template:
    metadata: {labels: {app.kubernetes.io/name: opsagent}}
    spec:
      serviceAccountName: opsagent
      enableServiceLinks: false  # they would set variables named OPSAGENT_*
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: opsagent
          image: opsagent-kubernetes  # built from the Dockerfile here, and pushed to your registry
          ports: [{name: http, containerPort: 8080}]
          envFrom: [{secretRef: {name: opsagent}}]
          env: [{name: KUBECACHEDIR, value: /tmp/kube}]
          readinessProbe:
            httpGet: {path: /healthz, port: http, httpHeaders: [{name: Host, value: opsagent}]}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 4Gi}  # for the embedded model; 1Gi is ample with a model server
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/opsagent, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: opsagent}}
        - {name: data, persistentVolumeClaim: {claimName: opsagent}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata: {name: opsagent, namespace: opsagent}
spec:
  selector: {app.kubernetes.io/name: opsagent}
  ports: [{name: http, port: 8080, targetPort: http}]
