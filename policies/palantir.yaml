# Palantir's controls on log exports, as roles. Mark the exported logs in governance.yaml:
#
#   stores:
#     chatbot: {path: logs, markings: [chatbot-logs]}
version: 1

roles:
  viewer:
    description: Reads conversations with `show`, and may not export them.
    export: false
    markings: [chatbot-logs]
    fields:
      operational: keep
      time: keep
      trace: keep
      session: keep
      user: pseudonymize
      content: scrub
      unclassified: scrub

  exporter:
    description: Has the export permission. User ids are still pseudonymized.
    extends: viewer
    export: true

  identified-exporter:
    description: Is also granted user ids, for a stated purpose.
    extends: exporter
    require_purpose: true
    fields:
      user: keep

retention:
  ttl: 30d
