# The exporter on each KubeVirt node. Put your own image in; docs/install.md has the steps.
apiVersion: v1
kind: Namespace
metadata:
  name: kvmlens
  labels:
    # No lower level allows hostPID, hostPath or CAP_SYS_ADMIN.
    pod-security.kubernetes.io/enforce: privileged
---
# It has no rights, unless openshift.yaml gives it some.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kvmlens
  namespace: kvmlens
---
# The metrics name every tenant's VMs, so only a namespace with this label may reach them.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: kvmlens
  namespace: kvmlens
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kvmlens-scraper: "true"}
      ports:
        - {protocol: TCP, port: 19486}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kvmlens
  namespace: kvmlens
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kvmlens
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kvmlens
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "19486"
    spec:
      # For the VMs' names and CPU time.
      hostPID: true
      serviceAccountName: kvmlens
      automountServiceAccountToken: false
      # Nodes for VMs are often tainted to keep other pods off. The affinity picks the nodes.
      tolerations:
        - operator: Exists
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions:
                  # Whatever its value: a node that takes no new VMs still runs the old ones.
                  - {key: kubevirt.io/schedulable, operator: Exists}
                  # The image's architecture: amd64 or arm64.
                  - {key: kubernetes.io/arch, operator: In, values: [amd64]}
      containers:
        - name: kvmlens
          image: registry.example.org/kvmlens
          args: [export, --listen, ":19486"]
          ports:
            - {name: metrics, containerPort: 19486}
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            # Kubernetes gives added capabilities to no other user.
            runAsUser: 0
            capabilities:
              drop: [ALL]
              # The exporter drops SYS_ADMIN once it has attached.
              add: [SYS_ADMIN, BPF, SYSLOG]
            readOnlyRootFilesystem: true
            seccompProfile: {type: RuntimeDefault}
            # SELinux's usual type for containers may not load BPF programs.
            seLinuxOptions: {type: spc_t}
          volumeMounts:
            # Only for guest addresses on Intel, as in `kubectl exec ... kvmlens stat --by rip`.
            - {name: tracefs, mountPath: /sys/kernel/tracing, readOnly: true}
      volumes:
        - name: tracefs
          hostPath: {path: /sys/kernel/tracing, type: Directory}
