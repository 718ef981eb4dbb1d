# `schedule --once`, unlike `sweep --apply`, only previews after a change that could delete more.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: governance-sweep
spec:
  schedule: "0 3 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 1
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 300
          containers:
            - name: sweep
              image: governance  # your own image, with this package installed
              command: [governance, schedule, --once, --config, /srv/governance/governance.yaml]
              volumeMounts:
                - {name: state, mountPath: /srv/governance}
                - {name: logs, mountPath: /var/log/agent}
          volumes:
            # The state must outlive the pod: it has the holds, the feedback and the receipts.
            - {name: state, persistentVolumeClaim: {claimName: governance-state}}
            - {name: logs, persistentVolumeClaim: {claimName: agent-logs}}
