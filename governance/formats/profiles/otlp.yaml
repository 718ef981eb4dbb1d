version: 1
name: otlp
description: OTLP/JSON traces and logs, as the Collector's file exporter and Grafana Tempo write them.
zoneless_times: utc
records:
  batch:
    when: ["[resource{Spans,Logs,Metrics}]", "[batches.{scope,instrumentationLibrary}Spans]", "[batches=]"]
    envelope: true
    holds:
      "{resourceSpans,resourceLogs,batches}.*": resource
    fields:
      unclassified: [resourceMetrics.*]

  resource:
    envelope: true
    embeds: {resource: attributed}
    holds:
      "{scope,instrumentationLibrary}{Spans,Logs}.*": scope
    fields: {operational: [schemaUrl]}
    facts: {agent: resource.attributes.service.name}

  scope:
    envelope: true
    embeds: {"{scope,instrumentationLibrary}": attributed}
    holds:
      spans.*: [annotating_span, span]
      logRecords.*: [evaluation, log]
    fields:
      operational: [schemaUrl, "{scope,instrumentationLibrary}.{name,version}"]

  # Late feedback rides on a span of its own, which links to the trace that it judges.
  annotating_span:
    nested: true
    when: "[links.traceId]"
    extends: span
    facts: {target: links.*.traceId}

  span:
    extends: linked
    embeds: {events.*: otel.event, links.*: linked}
    fields:
      label: [name]
      time: ["{start,end}TimeUnixNano"]
      operational: [kind, status.code]
      count: ["dropped{Events,Links}Count"]
      error: [status.message]
    facts:
      trace: traceId
      time: ["{start,end}TimeUnixNano"]
      target: ["{events.*.,}attributes.gen_ai.response.id"]
      span: spanId
      alias: spanId
      parent: parentSpanId
      name: name
      failed: "status.code[=2|*error]"

  evaluation:
    nested: true
    when: ["[{eventName,attributes.event.name}=gen_ai.evaluation.result]"]
    remark: true
    extends: log
    facts:
      feedback: "**"
      target: attributes.gen_ai.response.id
      author: ["attributes.{user.id,user.email,enduser.id}"]

  log:
    extends: linked
    encodings: {typed_value: body}
    fields:
      time: ["{time,observedTime}UnixNano"]
      operational: ["{eventName,severityText,severityNumber}", "body.{role,finish_reason,message.role}"]
      count: [body.index]
      prompt: [body, body.content]
      system_prompt: ["[eventName=gen_ai.system.message].body{,.content}"]
      response: ["[eventName=gen_ai.choice|gen_ai.assistant.message].body{,.content}", body.message.content]
      tool_input: ["body.{,message.}tool_calls"]
      tool_output: ["[eventName=gen_ai.tool.message].body{,.content}"]
    facts:
      trace: traceId
      time: ["{time,observedTime}UnixNano"]
      parent: spanId
      name: [eventName, attributes.event.name]

  linked:
    extends: attributed
    fields:
      trace: ["{traceId,spanId,parentSpanId}"]
      count: [flags]

  attributed:
    embeds: {attributes: otel.attributes}
    encodings: {key_values: attributes}
    fields: {count: [droppedAttributesCount]}
