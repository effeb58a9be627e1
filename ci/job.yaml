# Explores in three shards. Each pod runs a control plane of its own and never talks to the cluster that hosts it.
# Build the image from ci/Dockerfile, add your controller and its subject file, and pass --subject below.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: kubechurn-reports
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 2Gi}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: kubechurn
spec:
  completionMode: Indexed
  completions: 3 # Keep SHARDS equal to this.
  parallelism: 3
  activeDeadlineSeconds: 7200
  backoffLimitPerIndex: 1
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # A verdict is final: a retry could replace a rare failure's report with a pass.
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2, 3]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: kubechurn
          image: kubechurn:local
          # Completion indexes count from 0, and shards from 1.
          command:
            - sh
            - -c
            - |
              shard=$((JOB_COMPLETION_INDEX + 1))
              exec kubechurn explore --seed "$SEED" --plans 300 --parallel 2 --shard "$shard/$SHARDS" --out "/reports/shard-$shard"
          env:
            - {name: SHARDS, value: "3"}
            - {name: SEED, value: "1"}
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: reports, mountPath: /reports}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: reports, persistentVolumeClaim: {claimName: kubechurn-reports}}
        - {name: tmp, emptyDir: {}}
