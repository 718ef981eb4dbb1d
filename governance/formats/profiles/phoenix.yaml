version: 1
name: phoenix
description: The rows of an Arize Phoenix database, and the spans that its client exports.
zoneless_times: utc
records:
  span:
    when: ["[trace_rowid][span_id][span_kind]", "[context.trace_id][context.span_id][span_kind]"]
    extends: row
    embeds: {attributes: otel.attributes, events.*: otel.event}
    fields:
      trace: ["{span_id,parent_id}", "context.{trace_id,span_id}"]
      label: [name]
      operational: ["{span_kind,status_code}"]
      count: ["{cumulative_*,llm_token_count_*}"]
      tool_input: ["[span_kind=tool].attributes.input.value"]
      tool_output: ["[span_kind=tool].attributes.output.value"]
      error: [status_message]
    facts:
      trace: context.trace_id
      time: ["{start,end}_time"]
      alias: ["{,context.}span_id"]
      span: ["{,context.}span_id"]
      parent: parent_id
      name: name
      failed: "status_code[=error]"

  annotation:
    when: ["[annotator_kind][{span_rowid,trace_rowid,project_session_id}]"]
    remark: true
    extends: row
    fields:
      label: [name]
      rating: ["{score,label}"]
      operational: ["{annotator_kind,source}"]
      count: [document_position]
      user: ["{user_id,identifier}"]
      feedback_text: ["{explanation,metadata}"]
    facts:
      time: ["{created,updated}_at"]
      feedback: "**"
      judge: "annotator_kind[=llm|code]"
      span: "@joined.spans.span_id"
      name: name
      rating: [score, label]

  trace:
    when: ["[project_rowid][trace_id]"]
    extends: row
    fields: {trace: [trace_id]}
    facts: {trace: trace_id, time: ["{start,end}_time"]}

  cost:
    when: ["[span_rowid][trace_rowid][span_start_time]", "[span_cost_id][token_type]"]
    remark: true
    extends: row
    fields:
      time: [span_start_time]
      operational: ["{token_type,is_prompt}"]
      count: ["{*cost,*tokens,cost_per_token,model_id,span_cost_id}"]

  # The rows below belong to no one trace.
  session:
    when: ["[@table=project_sessions][session_id][project_id]"]
    envelope: true
    extends: row
    fields: {session: [session_id]}

  project:
    when: ["[@table=projects][name]"]
    envelope: true
    extends: row
    fields:
      label: [name]
      operational: ["gradient_{start,end}_color"]
      count: [trace_retention_policy_id]

  retention_policy:
    when: ["[@table=project_trace_retention_policies]"]
    envelope: true
    extends: row
    fields: {label: [name], operational: ["{cron_expression,rule.type}"], count: ["rule.max_{days,count}"]}

  schema_version:
    when: ["[@table=alembic_version]"]
    envelope: true
    extends: row
    fields: {operational: [version_num]}

  row:
    extends: generic.database_row
    fields:
      count: ["{id,*_rowid,project_id,project_session_id}"]
      label: ["@joined.projects.name"]
      time: ["{start_time,end_time,created_at,updated_at}"]
    facts: {agent: "@joined.projects.name"}
