version: 1
name: span_dumps
description: OpenTelemetry spans outside OTLP, as the Python SDK, Strands, any-agent and Jaeger write them.
zoneless_times: utc
records:
  agent_run:
    when: ["[spans.context.trace_id][final_output]"]
    holds: {spans.*: listed_span}
    fields: {response: [final_output]}
    facts:
      trace: spans.*.context.trace_id
      time: ["spans.*.{start,end}_time"]

  listing:
    when: ["[spans.context.trace_id][!trace_id][!id]"]
    envelope: true
    holds: {spans.*: listed_span}

  jaeger_listing:
    when: ["[data.traceID][data.spans.operationName]"]
    envelope: true
    holds: {data.*: jaeger_trace}
    fields: {count: ["{total,limit,offset}"]}

  jaeger_trace:
    when: ["[traceID][spans.operationName]"]
    holds: {spans.*: jaeger_span}
    embeds: {processes.*: jaeger_process}
    fields: {trace: [traceID]}
    facts: {trace: traceID, time: spans.*.startTime, agent: processes.*.serviceName}

  jaeger_span:
    when: ["[traceID][spanID][operationName][startTime][{tags,references,processID,process}][!prompt]"]
    embeds: {"{tags,logs.*.fields}": otel.attributes, process: jaeger_process}
    encodings: {tags: ["{tags,logs.*.fields}"]}
    fields:
      trace: ["{,references.*.}{traceID,spanID}"]
      time: [startTime, logs.*.timestamp]
      label: [operationName]
      operational: ["{processID,references.*.refType,tags.span.kind,tags.otel.status_code}"]
      count: ["{duration,flags}"]
      error: [tags.otel.status_description]
    facts:
      trace: traceID
      time: startTime
      target: ["references.*.traceID", "{tags,logs.*.fields}.gen_ai.response.id"]
      span: spanID
      alias: spanID
      parent: references.*.spanID
      name: operationName
      failed: ["tags.error[=true]", "tags.otel.status_code[=error]"]

  jaeger_process:
    embeds: {tags: otel.attributes}
    encodings: {tags: tags}
    fields: {operational: [serviceName]}

  span:
    when:
      - "[context.trace_id][context.span_id][{start_time,attributes}][!status_message][!span_kind]"
      - "[trace_id][span_id][start_time][attributes][{span_events,scope,resource,events}][!span_kind][!user_id][!prompt][!rating]"
    extends: linked
    embeds:
      "{events,span_events}.*": otel.event
      links.*: linked
      "{resource,scope}.attributes": otel.attributes
      parent: context
    fields:
      trace: ["{parent_id,parent_span_id}"]
      time: ["{start,end}_time"]
      label: [name, span_events.*.event_name]
      operational: ["{kind,status.code,status.status_code,resource.schema_url,scope.name,scope.version}"]
      error: ["status.{description,message}"]
    facts:
      trace: [context.trace_id, trace_id]
      time: ["{start,end}_time"]
      agent: resource.attributes.service.name
      target: ["links.*.{context.,}trace_id", "{events.*.,span_events.*.,}attributes.gen_ai.response.id"]
      span: [context.span_id, span_id]
      alias: [context.span_id, span_id]
      parent: [parent_id, parent_span_id, parent.span_id]
      name: name
      failed: "status.{code,status_code}[=2|*error]"

  listed_span: {nested: true, when: "[context.trace_id]", extends: span}

  linked:
    extends: context
    embeds: {context: context, attributes: otel.attributes}

  context:
    fields:
      trace: ["{trace_id,span_id}"]
      operational: [is_remote]
      count: ["trace_flags{,.value}"]
