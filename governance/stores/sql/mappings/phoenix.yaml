# The database of Arize Phoenix, on SQLite or PostgreSQL.
timezone: UTC
tables:
  project_sessions: {kind: sessions, session: session_id}
  traces:
    trace: trace_id
    time: [start_time, end_time]
    session: project_session_rowid -> project_sessions.session_id
    agent: project_rowid -> projects.name
  spans:
    parent: {trace_rowid: traces.id}
    time: [start_time, end_time]
    user: attributes.user.id
    aliases: span_id
  span_costs: {parent: {span_rowid: spans.id}, optional: true}
  span_cost_details: {parent: {span_cost_id: span_costs.id}, optional: true}

  trace_annotations:
    parent: {trace_rowid: traces.id}
    kind: feedback
    automatic: {annotator_kind: [LLM, CODE]}
    time: [created_at, updated_at]
    author: user_id -> users.email
    text: [explanation, metadata]
    optional: true
  span_annotations:
    parent: {span_rowid: spans.id}
    kind: feedback
    automatic: {annotator_kind: [LLM, CODE]}
    time: [created_at, updated_at]
    author: user_id -> users.email
    text: [explanation, metadata]
    optional: true
  document_annotations:
    parent: {span_rowid: spans.id}
    kind: feedback
    automatic: {annotator_kind: [LLM, CODE]}
    time: [created_at, updated_at]
    author: user_id -> users.email
    text: [explanation, metadata]
    optional: true
  project_session_annotations:
    parent: {project_session_id: project_sessions.id}
    kind: feedback
    automatic: {annotator_kind: [LLM, CODE]}
    time: [created_at, updated_at]
    author: user_id -> users.email
    text: [explanation, metadata]
    optional: true

  # An example that was made from a span is a copy of it, and so is what experiments made of that.
  dataset_examples:
    parent: {span_rowid: spans.id}
    kind: memory
    time: created_at
    optional: true
  dataset_example_revisions: {parent: {dataset_example_id: dataset_examples.id}, optional: true}
  dataset_splits_dataset_examples:
    parent: {dataset_example_id: dataset_examples.id}
    optional: true
  experiments_dataset_examples: {parent: {dataset_example_id: dataset_examples.id}, optional: true}
  experiment_task_logs: {parent: {dataset_example_id: dataset_examples.id}, optional: true}
  experiment_runs: {parent: {dataset_example_id: dataset_examples.id}, optional: true}
  experiment_eval_logs: {parent: {experiment_run_id: experiment_runs.id}, optional: true}
  experiment_run_annotations:
    parent: {experiment_run_id: experiment_runs.id}
    kind: feedback
    automatic: {annotator_kind: [LLM, CODE]}
    time: end_time
    optional: true
