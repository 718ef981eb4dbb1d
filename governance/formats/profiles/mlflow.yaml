version: 1
name: mlflow
description: MLflow traces of schema versions 2 and 3, with their assessments.
zoneless_times: utc
records:
  listing:
    when: ["[traces.0.info.{trace_id,request_id}]"]
    envelope: true
    holds: {traces.*: trace}

  trace:
    when: ["[info.trace_id][info.{request_time,trace_location}]", "[info.request_id][info.timestamp_ms]"]
    embeds: {info: info}
    holds: {data.spans.*: span}
    fields: {prompt: [data.request], response: [data.response]}

  # A row of `search_traces`, in which the whole trace is there once more.
  row:
    when: ["[{trace_id,request_id}][{request_time,timestamp_ms}][{trace_metadata,request_metadata}]"]
    extends: info
    holds: {spans.*: span, trace: trace}
    fields: {prompt: [request], response: [response], count: [execution_duration]}

  info:
    holds: {assessments.*: [listed_expectation, listed_assessment]}
    embeds: {"{trace,request}_metadata": metadata}
    fields:
      trace: ["{trace_id,request_id,client_request_id}"]
      time: ["{request_time,timestamp_ms}"]
      operational:
        - "{state,status,experiment_id}"
        - trace_location.{type,mlflow_experiment.experiment_id,inference_table.full_table_name}
        - trace_location.uc_{schema,table_prefix}.{catalog_name,schema_name,table_prefix}
        - tags.mlflow.trace.spansLocation
      label: [tags.mlflow.traceName]
      count: ["execution_{duration,time}_ms"]
      prompt: [request_preview]
      response: [response_preview]
      variables: [tags]
    facts:
      trace: [trace_id, request_id]
      time: [request_time, timestamp_ms]
      agent: [tags.mlflow.traceName, experiment_id, trace_location.mlflow_experiment.experiment_id]
      evaluation: tags.mlflow.eval.requestId
      alias: client_request_id
      name: tags.mlflow.traceName
      duration_ms: ["execution_{duration,time}_ms"]
      failed: "{state,status}[=*error]"

  metadata:
    fields:
      user: ["mlflow.{trace.user,user,auth.userId,auth.username}"]
      session: [mlflow.trace.session]
      operational: ["mlflow.{trace_schema.version,trace.infoFinalized,source.type,modelId,sourceRun}"]
      count: ["mlflow.trace.{tokenUsage,cost,sizeStats}.*", mlflow.trace.sizeBytes]
      prompt: [mlflow.traceInputs]
      response: [mlflow.traceOutputs]
    # The other users are developers and service logins, who own no trace.
    facts: {subject: mlflow.trace.user, session: mlflow.trace.session}

  span:
    embeds: {attributes: attributes, events.*: otel.event, links.*: span_dumps.linked}
    encodings: {json_values: attributes}
    fields:
      trace: ["{,context.}{trace_id,span_id}", "{parent_id,parent_span_id}"]
      time: ["{start,end}_time{,_unix_nano}"]
      label: [name]
      operational: ["{kind,status.code,status_code}"]
      error: ["{status.message,status_message}"]
    # The trace is that of `info`, whose id in version 2 is not the one on the spans.
    facts:
      time: ["{start,end}_time{,_unix_nano}"]
      span: ["{,context.}span_id"]
      alias: ["{,context.}span_id"]
      parent: [parent_span_id, parent_id]
      name: name
      tool: "[attributes.mlflow.spanType=tool].name"
      failed: "{status.code,status_code}[=*error]"

  attributes:
    extends: otel.attributes
    fields:
      trace: [mlflow.traceRequestId]
      operational: ["mlflow.{spanType,llm.model,llm.provider,message.format}"]
      label: [mlflow.spanFunctionName]
      count: ["mlflow.{chat.tokenUsage,llm.cost}.*"]
      prompt: ["mlflow.{spanInputs,chat.messages}"]
      response: [mlflow.spanOutputs]
      tool_input: ["[mlflow.spanType=tool].mlflow.spanInputs"]
      tool_output: ["[mlflow.spanType=tool].mlflow.spanOutputs"]
      context: ["[mlflow.spanType=retriever].mlflow.spanOutputs"]
      system_prompt: [mlflow.chat.tools]
      variables: [invocation_params]
    facts: {model: mlflow.llm.model}

  # A reference answer is written for reuse, whoever gave it.
  expectation:
    when: ["[assessment_name][expectation]"]
    remark: true
    extends: assessed
    facts: {memory: "**"}

  assessment:
    when: ["[assessment_name]", "[assessment_id][source.source_type]"]
    remark: true
    extends: assessed
    facts:
      feedback: "**"
      judge: "source.source_type[=llm_judge|ai_judge|code]"

  listed_expectation: {nested: true, when: "[expectation]", remark: true, extends: expectation}
  listed_assessment: {remark: true, extends: assessment}

  assessed:
    fields:
      trace: ["{assessment_id,trace_id,span_id,overrides}"]
      time: ["{create_time,last_update_time}{,_ms}"]
      label: [assessment_name, name]
      operational:
        - "{valid,source.source_type,feedback.error.error_code}"
        - expectation.serialized_value.serialization_format
      user: [source.source_id]
      session: [metadata.mlflow.trace.session]
      rating: [feedback.value]
      feedback_text: ["{rationale,metadata}", "expectation.{value,serialized_value.value}", "feedback.value.*"]
      error: ["feedback.error.{error_message,stack_trace}"]
    facts:
      trace: trace_id
      time: ["{create_time,last_update_time}{,_ms}"]
      session: metadata.mlflow.trace.session
      session_wide: metadata.mlflow.trace.session
      author: source.source_id
      span: span_id
      name: [assessment_name, name]
      rating: feedback.value
