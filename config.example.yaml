# Copy this to governance.yaml, or let `governance init STORE...` write one. Commands find it
# through --config, GOVERNANCE_CONFIG or the current folder. Paths are relative to it.
version: 1

policy: default       # a file, or a shipped one: default, palantir, uipath, newrelic
state: .governance    # keys, audit log, holds, attached feedback, export register: back it up
# profiles: [profiles/my-logs.yaml]   # formats of your own; see docs/profiles.md

# Wraps the state's keys; see docs/keys.md. One of `file`, `env` and `kms`.
# master_key: {kms: alias/governance, region: eu-west-1}

# Every store is read before anything is deleted, so feedback in one keeps a trace in all.
# After adding a folder or a bucket, run `governance init` to mark it.
stores:
  logs:
    path: /var/log/agent
    exclude: ["*.cfg", tmp]     # files and folders that are not logs
    timezone: Europe/Berlin     # for local times that name no zone
    markings: [customer-data]   # a reader must hold all of these

  archive:
    path: s3://example-logs/agent
    delete_old_versions: false  # true lets a sweep work on a versioned bucket

  vendor-copy:
    path: /srv/copies/acme
    sanitized: {recipient: acme}   # holds and erasure reach it through pseudonyms

  phoenix:
    url: sqlite:///phoenix.db
    mapping: phoenix

  app:                          # see docs/databases.md
    url_env: APP_DATABASE_URL   # keeps the password out of this file
    tables:
      steps: {trace: trace_id, time: created_at, user: user_id}

schedule:
  cron: "0 3 * * *"             # or `every: 6h`
  timezone: Europe/Berlin
  metrics_port: 9464            # Prometheus, on metrics_address
  metrics_address: 127.0.0.1
  # metrics_file: /var/lib/node_exporter/governance.prom

# For --as; see docs/access.md.
groups:
  support: {roles: [analyst]}
people:
  ana: {groups: [support], roles: [external]}
agents:
  payroll-bot: {markings: [hr]}
